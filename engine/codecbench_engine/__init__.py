"""Hadoop's shuffle on one machine."""
