"""Spark: its shuffle bytes, its settings and event logs, and running on the real thing."""
