"""Whole tasks, each joining datasets, runtimes, measuring and advice."""
