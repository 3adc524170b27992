"""What `inspect` can find, each with its fix."""

import shlex
from dataclasses import dataclass
from typing import Literal

from codecbench.codecs import Codec, Quirk, get_codec
from codecbench.codecs.registry import remove_extension
from codecbench.datasets.listing import DataFile
from codecbench.formats.recognise import Format

Kind = Literal[
    "damaged",
    "unreadable",
    "wrong_name",
    "hadoop_refuses",
    "hadoop_misreads",
    "stale_index",
    "missing_index",
    "unsplittable",
    "small_files",
    "note",
]
WRITE_AGAIN = "Write it again, and put the new file in its place:"


@dataclass(frozen=True)
class Finding:
    """A fault, unless its kind is "note". `file` is None if it concerns the whole input."""

    kind: Kind
    file: str | None
    problem: str
    fix: str
    command: str | None = None
    """One that carries out the fix."""

    @property
    def is_fault(self) -> bool:
        return self.kind != "note"


def command(verb: str, file: DataFile, *options: str) -> str:
    """A command that is safe to paste, whatever the file's name."""
    name = f"./{file.name}" if file.name.startswith("-") else file.name
    return " ".join(["codecbench", verb, shlex.quote(name), *options])


def rewrite(file: DataFile, format: Format, codec: str | None = None) -> str:
    """The command that gives the same data in a form that Hadoop reads."""
    chosen = get_codec(codec or format.codec or "none")
    suffix = ".seq" if format.name == "sequencefile" else chosen.extension
    return command("compress", file, f"--codec {chosen.name} -o NEW{suffix}")


def wrong_name(file: DataFile, found: Format, named: Codec | None) -> Finding:
    stem = remove_extension(file.name.removesuffix("?***").rpartition("/")[2])
    right = stem + get_codec(found.codec or "none").extension
    if named is None:
        problem = f"It holds {found.title}, but Hadoop knows no codec for its name and would read "
        problem += "the compressed bytes as text."
    else:
        silent = named.name in ("bzip2", "snappy", "lz4", "lzo_deflate")
        result = "may read it as empty, without an error" if silent else "fails on it"
        readers = "Hadoop's text input" if found.container else "Hadoop"
        problem = f"It is named as {named.name} but holds {found.title}. {readers} {result}."
    return Finding("wrong_name", file.name, problem, f"Rename it to {right}.")


def lookalike(file: DataFile, found: Format) -> Finding:
    silent = found.name == "snappy-raw"
    result = "may give no records and no error" if silent else "fail on it"
    if found.codec != "deflate" and not silent:
        result += ", often with OutOfMemoryError"
    return Finding(
        "hadoop_misreads" if silent else "hadoop_refuses",
        file.name,
        f"It holds {found.title}, not Hadoop's layout for {found.codec}. MapReduce, Hive and "
        f"Spark's text readers {result}.",
        WRITE_AGAIN,
        rewrite(file, found),
    )


def quirk(file: DataFile, found: Format, codec: str, what: Quirk, offset: int) -> Finding:
    fix, remedy = WRITE_AGAIN, rewrite(file, found, codec)
    if what is Quirk.LARGE_WINDOW:
        remedy += " --max-window 2GiB"
    if what is Quirk.LARGE_CHUNK:
        key = f"io.compression.codec.{codec.removesuffix('_deflate')}.buffersize"
        size = "=262144 (enough for the lzop tool's blocks)" if found.name == "lzop" else " higher"
        fix = f"Set {key}{size} on every reader, or {WRITE_AGAIN.lower()}"
    kind: Kind = "hadoop_misreads" if what is Quirk.DATA_AFTER_END else "hadoop_refuses"
    return Finding(kind, file.name, f"At byte {offset} it has {what.value}.", fix, remedy)
