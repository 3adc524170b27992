"""Hadoop's SequenceFile: read, written and split, with NONE, RECORD or BLOCK compression."""

from codecbench.formats.sequencefile.batch import Batch, Column
from codecbench.formats.sequencefile.convert import create, pack, read, repack, text_pieces
from codecbench.formats.sequencefile.header import Header
from codecbench.formats.sequencefile.reader import Reader
from codecbench.formats.sequencefile.writer import Writer

__all__ = [
    "Batch",
    "Column",
    "Header",
    "Reader",
    "Writer",
    "create",
    "pack",
    "read",
    "repack",
    "text_pieces",
]
