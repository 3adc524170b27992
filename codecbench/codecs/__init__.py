"""The codecs: each an algorithm in the framing that Hadoop gives it."""

from codecbench.codecs.base import Block, Codec, Encoder, Implementation, Seekable
from codecbench.codecs.registry import all_codecs, codec_for, get_codec
from codecbench.codecs.source import Quirk, Source

__all__ = [
    "Block",
    "Codec",
    "Encoder",
    "Implementation",
    "Quirk",
    "Seekable",
    "Source",
    "all_codecs",
    "codec_for",
    "get_codec",
]
