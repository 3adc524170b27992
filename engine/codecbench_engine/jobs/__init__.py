"""Mappers and reducers: the built-in ones, a user's Python file, and Streaming commands."""
