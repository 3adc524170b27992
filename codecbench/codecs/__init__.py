"""The codec registry, and one small adapter per library."""
