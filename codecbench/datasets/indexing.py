"""Making indexes."""

import os
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Literal

from codecbench.codecs import Quirk
from codecbench.datasets.access import describe, hadoop_codec
from codecbench.datasets.blocks import INDEXABLE, OpenFile, opened
from codecbench.datasets.indexes import StaleIndex, encode_index, index_path, read_index
from codecbench.datasets.listing import DataFile, Paths, list_files
from codecbench.datasets.per_file import Advance, for_each_file, unheard
from codecbench.errors import CodecbenchError
from codecbench.formats.reading import format_to_read
from codecbench.formats.recognise import Format
from codecbench.formats.storage import is_url, redact
from codecbench.formats.transfers import write_stored
from codecbench.progress import Progress, silent
from codecbench.scale_out import Mapper, discard_scratch

Outcome = Literal["written", "replaced", "up to date", "not needed", "not possible"]


@dataclass(frozen=True)
class Indexed:
    """What `index` did for one file."""

    file: str
    format: str
    blocks: int | None
    outcome: Outcome
    index: str | None
    hadoop_can_split: bool


def index(
    paths: Paths, *, force: bool = False, mapper: Mapper | None = None, progress: Progress = silent
) -> list[Indexed]:
    """Index each file that can gain from it, and count the blocks of bzip2 files.

    An index that is right is left alone, unless `force`. A stale one is replaced.
    """
    work = partial(index_file, force=force)
    results = for_each_file(work, list_files(paths), mapper, progress, "Indexing")
    if mapper:
        discard_scratch(each.index for each in results if each.index and not is_url(each.index))
    return results


def index_file(file: DataFile, force: bool = False, advance: Advance = unheard) -> Indexed:
    """Safe to run twice, and on any machine that sees the file."""
    with opened(file) as stored:
        format = format_to_read(stored.source())
        if format.name not in ("bzip2", *INDEXABLE):
            splits = describe(file).splittable
            outcome: Outcome = "not needed" if splits or not file.size else "not possible"
            return Indexed(file.name, format.name, None, outcome, None, splits)
        offsets = _offsets(stored, format, advance)
    if format.name == "bzip2":
        named = hadoop_codec(file)
        splits = named is not None and named.name == "bzip2"
        return Indexed(file.name, format.name, len(offsets), "not needed", None, splits)
    if format.name != "lzop" and len(offsets) < 2 and not _has_index(file, format):
        return Indexed(file.name, format.name, len(offsets), "not possible", None, False)
    path = index_path(file, format)
    outcome = "replaced" if force and _has_index(file, format) else _outcome(file, format, offsets)
    if outcome != "up to date":
        write_stored(path, encode_index(file, format, offsets), overwrite=True)
        _remove_checksum(path)
    splits = format.name == "lzop" and bool(offsets)
    return Indexed(file.name, format.name, len(offsets), outcome, redact(path), splits)


def _offsets(stored: OpenFile, format: Format, advance: Advance) -> tuple[int, ...]:
    name = stored.file.name.removesuffix("?***")
    if format.name == "lzop" and not name.endswith(".lzo"):
        raise CodecbenchError(
            f"{name} holds lzop, which hadoop-lzo splits only as *.lzo. Rename it."
        )
    offsets = []
    for offset in stored.block_offsets(format):
        offsets.append(offset)
        advance(offset)
    if format.name == "lzop" and Quirk.DATA_AFTER_END in stored.quirks:
        raise CodecbenchError(
            f"{name} is several lzop files joined, and Hadoop reads only the first. "
            "Write it again with codecbench compress --codec lzo, and index that."
        )
    return tuple(offsets)


def _has_index(file: DataFile, format: Format) -> bool:
    try:
        return read_index(file, format) is not None
    except CodecbenchError:
        return True


def _outcome(file: DataFile, format: Format, offsets: tuple[int, ...]) -> Outcome:
    try:
        found = read_index(file, format)
    except StaleIndex:
        return "replaced"
    return "written" if found is None else "up to date" if found == offsets else "replaced"


def _remove_checksum(path: str) -> None:
    """Hadoop's local file system would check the new index against the old one's checksums."""
    folder, name = os.path.split(path)
    if not is_url(path):
        with suppress(FileNotFoundError):
            os.remove(os.path.join(folder, f".{name}.crc"))
