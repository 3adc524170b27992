"""From stored bytes to their content, by the file's name and by what it really holds."""

import io
import warnings
from collections.abc import Generator, Iterator
from typing import IO

from codecbench.codecs import Codec, Source, get_codec
from codecbench.codecs.registry import BUILT_IN
from codecbench.codecs.streams import write_all
from codecbench.errors import CodecbenchWarning
from codecbench.formats.recognise import FORMATS, Format, codec_named_by, is_text, recognise

_ZEROED = bytes(4096)  # to the block codecs, a thousand empty files laid end to end


def format_to_read(source: Source, codec: str | Codec | None = None) -> Format:
    """How to read `source`. `codec` stands in for its extension, or names a look-alike.

    Content that is plainly in another format wins over the name, with a warning if the two have
    nothing in common. Content that fits no format is left to the named codec, which will say where
    it is damaged.
    """
    if isinstance(codec, str) and (format := FORMATS.get(codec.lower())) and format.lookalike:
        return format
    named = get_codec(codec) if codec else codec_named_by(source)
    if named and named.name == "none":
        return FORMATS["plain"]
    if named and type(named) not in BUILT_IN:
        unlisted = named.decode if isinstance(codec, Codec) else None
        return Format(named.name, named.name, named.name, unlisted)
    found = recognise(source, named)
    where = source.name or "The input"
    if found.name.startswith("hadoop-") and source.peek(len(_ZEROED)) == _ZEROED:
        _warn(f"{where} starts with zeros, which hold no records. A crash may have blanked it.")
    if not named or found.codec == named.name:
        return found
    claim = f"was said to be {named.name}" if codec else f"is named as {named.name}"
    if found.name == "empty":
        _warn(f"{where} {claim} but has 0 bytes, so no records.")
    elif found.name != "plain":
        _warn(f"{where} {claim} but holds {found.title}, and is read as that.")
    elif is_text(source.peek(512)):
        raise source.damaged(
            f"this {claim} but looks like plain text. Rename it, or read it with --codec none."
        )
    else:
        return Format(named.name, named.name, named.name)
    return found


def content(source: Source, format: Format, threads: int) -> Iterator[bytes]:
    """The data inside the compression, and for a SequenceFile, its records as lines."""
    if format.name == "sequencefile":
        from codecbench.formats.sequencefile import text_pieces

        return text_pieces(source, threads)
    return format.decode(source, threads)


def copy(pieces: Iterator[bytes] | Iterator[memoryview], sink: IO[bytes] | io.IOBase) -> None:
    """Write every piece. If that fails, their threads stop before their file is closed."""
    try:
        for piece in pieces:
            write_all(sink, piece)
    finally:
        if isinstance(pieces, Generator):
            pieces.close()


def _warn(message: str) -> None:
    warnings.warn(message, CodecbenchWarning, stacklevel=3)
