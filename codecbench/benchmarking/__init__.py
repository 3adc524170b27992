"""Suites, measuring and the regression gate."""
