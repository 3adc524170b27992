"""The codecs: each an algorithm in the framing that Hadoop gives it."""

from codecbench.codecs.base import Block, Codec, Encoder, Implementation, Seekable
from codecbench.codecs.blocks import BadChunk, BlockCodec
from codecbench.codecs.members import SerialEncoder, decode_members
from codecbench.codecs.registry import all_codecs, codec_for, get_codec
from codecbench.codecs.source import Quirk, Source

__all__ = [
    "BadChunk",
    "Block",
    "BlockCodec",
    "Codec",
    "Encoder",
    "Implementation",
    "Quirk",
    "Seekable",
    "SerialEncoder",
    "Source",
    "all_codecs",
    "codec_for",
    "decode_members",
    "get_codec",
]
