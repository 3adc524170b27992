"""Folders of data: listing, splits, indexes, lines and sampling."""
