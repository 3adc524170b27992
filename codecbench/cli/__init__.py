"""The command line, one module a command. The only place that prints or exits."""
