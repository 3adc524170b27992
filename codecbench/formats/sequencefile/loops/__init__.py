"""The work that is done for each record. The loops are compiled together, so all register here."""

from codecbench.formats.sequencefile.loops import chunks, layout, printing, snappy

__all__ = ["chunks", "layout", "printing", "snappy"]
