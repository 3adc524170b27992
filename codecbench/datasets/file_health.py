"""The checks that `inspect` makes on one file."""

import os
import re
import struct
from dataclasses import dataclass, field

from zlib_ng.zlib_ng import crc32

from codecbench.codecs import Quirk, Source, get_codec
from codecbench.codecs.registry import BUILT_IN
from codecbench.datasets import findings
from codecbench.datasets.access import hadoop_codec
from codecbench.datasets.blocks import INDEXABLE, OpenFile, opened
from codecbench.datasets.findings import WRITE_AGAIN, Finding, Kind, command, rewrite
from codecbench.datasets.indexes import StaleIndex, index_path, read_index, trusted_index
from codecbench.datasets.listing import DataFile
from codecbench.datasets.per_file import Advance, unheard
from codecbench.datasets.splits import SLOP
from codecbench.errors import CodecbenchError, DamagedData, NotInstalled
from codecbench.formats import parquet
from codecbench.formats.parquet_pages import read_pages
from codecbench.formats.recognise import FORMATS, Format, codec_named_by, is_text, recognise
from codecbench.formats.sequencefile import Reader
from codecbench.formats.storage import is_url
from codecbench.units import KiB, MiB, format_size

_CONTAINER_SUFFIXES = {
    ".parquet": "parquet",
    ".orc": "orc",
    ".avro": "avro",
    ".seq": "sequencefile",
}
# What Hadoop would take for lines of text, with the way out.
_NOT_TEXT = {
    rb"\xfd7zXZ\x00": ("xz", "Unpack it with xz -d"),
    rb"PK\x03\x04": ("a zip archive", "Unpack it with unzip"),
    rb"(?s).{257}ustar[\x00 ]": ("a tar archive", "Unpack it with tar -x"),
    rb"\xff\xfe.\x00|\xfe\xff\x00": ("UTF-16 text", "Convert it with iconv -f utf-16 -t utf-8"),
}


@dataclass
class FileHealth:
    file: str
    stored_bytes: int
    format: str = "unknown"
    codec: str | None = None
    raw_bytes: int | None = None
    """Decompressed, if the whole file was read or its footer says."""
    hadoop_can_split: bool = False
    findings: list[Finding] = field(default_factory=list)

    def add(self, kind: Kind, problem: str, fix: str, command: str | None = None) -> None:
        self.findings.append(Finding(kind, self.file, problem, fix, command))


def check_file(
    file: DataFile,
    block_size: int,
    quick: bool,
    bytes_per_thread: int | None,
    advance: Advance = unheard,
) -> FileHealth:
    """Everything that can be said of one file. It changes nothing, so it is safe to run twice."""
    health = FileHealth(file.name, file.size)
    threads = max(round(file.size / bytes_per_thread), 1) if bytes_per_thread else 1
    try:
        with opened(file, 32 * KiB if quick else None) as stored:
            _Checks(stored, health, block_size, quick, threads, advance).run()
    except DamagedData as error:
        problem, _, fix = error.problem.rstrip(".").partition(". ")
        fix = f"{fix}." if fix else "Restore it from a good copy, or write it again."
        health.add("damaged", f"At byte {error.offset}, {problem}.", fix)
    except NotInstalled:
        raise
    except (CodecbenchError, OSError) as error:
        cause = (
            f"{error.strerror}." if isinstance(error, OSError) and error.strerror else str(error)
        )
        health.add("unreadable", cause, "Put that right, and inspect it again.")
    return health


@dataclass
class _Checks:
    stored: OpenFile
    health: FileHealth
    block_size: int
    quick: bool
    threads: int
    advance: Advance

    def __post_init__(self) -> None:
        self.file = self.stored.file
        self.is_large = self.file.size / self.block_size > SLOP

    def run(self) -> None:
        source = self.stored.source()
        format = self._identify(source)
        self.health.format, self.health.codec = format.name, format.codec
        self._check_name(format)
        if format.name == "parquet":
            self._check_parquet()
        elif format.name == "sequencefile":
            self._check_records(source)
        elif not format.container:
            self._check_content(source, format)
        for quirk, offset in source.quirks.items():
            codec = self.health.codec or "none"
            self.health.findings.append(findings.quirk(self.file, format, codec, quirk, offset))
        if format.name in INDEXABLE:
            self._check_index(format)
        if self.is_large and not self.health.hadoop_can_split and format.name != "lzop":
            self._report_unsplittable(format)
        if not self.quick and not is_url(self.file.path):
            self._check_local_checksums()

    def _identify(self, source: Source) -> Format:
        """As for reading, but a name that the content belies is a finding, not an error."""
        named = codec_named_by(source)
        if named and type(named) not in BUILT_IN:
            return Format(named.name, named.name, named.name)
        found = recognise(source)
        head = source.peek(512)
        if named and found.name == "plain" and not is_text(head) and not _foreign(head):
            return next(f for f in FORMATS.values() if f.codec == named.name)  # too damaged to tell
        return found

    def _check_name(self, found: Format) -> None:
        named, add = hadoop_codec(self.file), self.health.findings.append
        agrees = found.codec == (named and named.name)
        promised = _CONTAINER_SUFFIXES.get(os.path.splitext(self.file.name)[1].lower())
        self.health.hadoop_can_split = found.container or (
            agrees and found.codec in (None, "bzip2")
        )
        if promised and found.name != promised:
            self.health.add(
                "wrong_name",
                f"It is named as {FORMATS[promised].title} but holds {found.title}.",
                "If its writer failed, delete it or write it again. Otherwise rename it.",
            )
        elif found.name == "empty":
            if named and named.name in ("deflate", "gzip", "lzo", "zstd"):
                problem = f"It has 0 bytes, which is not valid {named.name} and fails the job."
                self.health.add("hadoop_refuses", problem, "Delete it. It holds no records.")
        elif found.lookalike:
            add(findings.lookalike(self.file, found))
        elif not agrees:
            add(findings.wrong_name(self.file, found, named))

    def _check_content(self, source: Source, format: Format) -> None:
        if format.codec is None:
            self._check_inside(bytes(source.peek(4 * KiB)), format)
            self.health.raw_bytes = self.file.size
            return
        size = lone_crs = 0
        try:
            for piece in format.decode(source, 1 if self.quick else self.threads):
                if piece and not size:
                    self._check_inside(piece[: 256 * KiB], format)
                    if self.quick:
                        return
                size += len(piece)
                self.advance(source.offset)
                if format.name == "lzop" and b"\r" in piece:
                    lone_crs += piece.count(b"\r", 0, -1) - piece.count(b"\r\n")
        except CodecbenchError as error:
            if isinstance(error, DamagedData) or Quirk.LARGE_WINDOW not in source.quirks:
                raise
            return  # The quirk says all that there is to say.
        self.health.raw_bytes = size
        if lone_crs and self.is_large:
            problem = (
                "It has lines that end in a lone CR. LzoTextInputFormat can lose one at a split."
            )
            self.health.add("note", problem, "End lines with LF, or store it as bzip2.")

    def _check_inside(self, head: bytes, format: Format) -> None:
        """What Hadoop gets after decompressing should be text."""
        inside = f" inside its {format.codec}" if format.codec else ""
        if foreign := _foreign(head):
            what, fix = foreign
        elif format.codec and (inner := recognise(Source(head))).name != "plain":
            what, fix = inner.title, "Take off the outer layer with codecbench decompress"
        else:
            return
        problem = f"It holds {what}{inside}, which Hadoop would misread as lines of text."
        self.health.add("hadoop_misreads", problem, f"{fix}.")

    def _check_records(self, source: Source) -> None:
        reader = Reader(source, self.threads)
        self.health.codec = reader.codec.name if reader.header.codec_class else None
        if reader.codec.name == "lzo":
            self.health.add(
                "hadoop_refuses",
                "Hadoop cannot read lzop inside a SequenceFile.",
                WRITE_AGAIN,
                rewrite(self.file, FORMATS["sequencefile"], "lzo_deflate"),
            )
        if not self.quick:
            size = 0
            for batch in reader.checked_batches():
                size += batch.size
                self.advance(batch.end)
            self.health.raw_bytes = size

    def _check_parquet(self) -> None:
        with self.file.open() as stream:
            footer = parquet.read_footer(stream, self.file.name)
            self.health.codec = "+".join(footer.codecs) if footer.codecs != ["none"] else None
            self.health.raw_bytes = footer.raw_bytes
            for chunk in () if self.quick else (c for g in footer.groups for c in g.chunks):
                parts = chunk.stored_bytes // (64 * MiB) + 1
                for part in range(parts):
                    for _ in read_pages(stream, self.file.name, chunk, part, parts):
                        pass
        largest = max((group.stored_bytes for group in footer.groups), default=0)
        if largest / self.block_size > SLOP:
            problem = f"It has a row group of {format_size(largest)}, which one task must read."
            fix = f"Write it again with parquet.block.size={self.block_size}."
            self.health.add("unsplittable", problem, fix)

    def _check_index(self, format: Format) -> None:
        fix = "Index it:", command("index", self.file)
        try:
            offsets = (
                trusted_index(self.stored, format) if self.quick else self._exact_index(format)
            )
        except StaleIndex as error:
            harm = "Split by it, a job can fail or lose records." if format.name == "lzop" else ""
            self.health.add(
                "stale_index", f"Its index is stale: {error.cause}. {harm}".strip(), *fix
            )
            return
        if format.name != "lzop":
            return
        cost = f"so one task reads all {format_size(self.file.size)}."
        if self.file.name.removesuffix("?***").endswith(".lzo"):
            self.health.hadoop_can_split = bool(offsets)
            if offsets is None and self.is_large:
                self.health.add("missing_index", f"It has no index, {cost}", *fix)
        elif self.is_large:
            problem = f"hadoop-lzo splits only names that end in .lzo, in lower case, {cost}"
            self.health.add("unsplittable", problem, "Rename it, and index it.")

    def _exact_index(self, format: Format) -> tuple[int, ...] | None:
        offsets = read_index(self.file, format)
        if offsets is not None and offsets != tuple(self.stored.block_offsets(format)):
            raise StaleIndex(index_path(self.file, format), "its offsets are not the file's blocks")
        return offsets

    def _report_unsplittable(self, format: Format) -> None:
        if format.codec and get_codec(format.codec).splitting == "no":
            blocks = self.file.size / self.block_size
            self.health.add(
                "unsplittable",
                f"Hadoop cannot split {format.codec}, so one task reads all "
                f"{format_size(self.file.size)} ({blocks:,.1f} blocks).",
                "Write files of at most one block, or replace it with a form that splits:",
                rewrite(self.file, format, "bzip2"),
            )

    def _check_local_checksums(self) -> None:
        folder, name = os.path.split(self.file.path)
        path = os.path.join(folder, f".{name}.crc")
        if os.path.isfile(path) and (at := _first_mismatch(self.file, path)) is not None:
            self.health.add(
                "hadoop_refuses",
                f"From byte {at} it does not match .{name}.crc, so Hadoop's local file system "
                "fails with ChecksumException.",
                f"If you changed it on purpose, delete .{name}.crc. If not, restore it.",
            )


def _foreign(head: bytes | memoryview) -> tuple[str, str] | None:
    return next((what for magic, what in _NOT_TEXT.items() if re.match(magic, head)), None)


def _first_mismatch(file: DataFile, checksum_path: str) -> int | None:
    """A .crc file is "crc\\0", a u32 chunk size, and a CRC-32 for each chunk."""
    with open(checksum_path, "rb") as sums, file.open() as data:
        magic, size = sums.read(4), int.from_bytes(sums.read(4))
        if magic != b"crc\0" or not 0 < size <= MiB:
            return None  # Hadoop ignores it too.
        step = MiB // size * size
        for start in range(0, file.size, step):
            view = memoryview(data.read(step))
            found = [crc32(view[at : at + size]) for at in range(0, len(view), size)]
            stated = sums.read(4 * len(found))
            if struct.pack(f">{len(found)}I", *found) != stated:
                same = (crc.to_bytes(4) == stated[4 * n : 4 * n + 4] for n, crc in enumerate(found))
                return start + size * list(same).index(False)
        return file.size if sums.read(1) else None
