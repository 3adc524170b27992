"""One raw sample of a codec at work."""

from msgspec import Struct


class Timing(Struct, frozen=True):
    raw_bytes: int
    stored_bytes: int
    compress_seconds: float
    decompress_seconds: float
