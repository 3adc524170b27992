"""Finding a codec by name, Hadoop class or file extension, after CompressionCodecFactory."""

import os
import re
import sys
import warnings
from contextlib import suppress
from functools import cache

from codecbench.codecs.base import Codec, Implementation
from codecbench.codecs.bzip2 import Bzip2
from codecbench.codecs.deflate import Deflate, Gzip
from codecbench.codecs.lz4 import Lz4
from codecbench.codecs.lzo import LzoDeflate
from codecbench.codecs.lzop import Lzop
from codecbench.codecs.none import NoCodec
from codecbench.codecs.snappy import Snappy
from codecbench.codecs.zstd import Zstd
from codecbench.errors import CodecbenchError, CodecbenchWarning, suggest

ENTRY_POINT_GROUP = "codecbench.codecs"
BUILT_IN: tuple[type[Codec], ...] = (
    NoCodec,
    Deflate,
    Gzip,
    Bzip2,
    Snappy,
    Lz4,
    Lzop,
    LzoDeflate,
    Zstd,
)
_REQUIRED = {
    "name": (r"[a-z][a-z0-9_-]*", "one word in lower case"),
    "algorithm": (r".+", "the algorithm's name"),
    "extension": (r"\.[\w.-]+", "a suffix with its dot"),
    "hadoop_class": (r"[\w$]+(\.[\w$]+)+", "the full name of the Java class"),
}


def get_codec(spec: str | Codec, implementation: Implementation = "fastest") -> Codec:
    """The codec for `name` or `name:level`. Hadoop's class names and aliases are names too.

    A Codec is returned as it is.
    """
    if isinstance(spec, Codec):
        return spec
    if implementation not in ("fastest", "cluster"):
        raise CodecbenchError(f"The implementation is fastest or cluster, not {implementation!r}.")
    name, colon, level = (part.strip() for part in spec.partition(":"))
    kind = _kind_named(name)
    if not colon:
        return kind(None, implementation)
    if level not in map(str, kind.levels):
        choice = f"levels {describe_levels(kind)}" if kind.levels else "no levels"
        raise CodecbenchError(f"Cannot use {spec!r}: {kind.name} has {choice}.")
    return kind(int(level), implementation)


def codec_for(path: str | os.PathLike[str]) -> Codec | None:
    """The codec whose extension is the longest suffix of the file's name, in any letter case."""
    found = _longest_suffix(path)
    if not found:
        _warn_of_broken_plug_ins()  # The file may be theirs, and would pass for plain text.
    return found[1]() if found else None


def remove_extension(name: str) -> str:
    """`name` without its codec's extension, if it has one."""
    found = _longest_suffix(name)
    return name[: -len(found[0])] if found else name


def all_codecs() -> list[Codec]:
    """Every codec at its default level, plug-ins last. A broken plug-in gives a warning."""
    _warn_of_broken_plug_ins()
    return [kind() for kind in (*BUILT_IN, *_plug_ins()[0])]


def describe_levels(codec: Codec | type[Codec]) -> str:
    """`1 to 9`, `9`, or nothing."""
    levels = codec.levels
    if isinstance(levels, range):
        return f"{levels[0]} to {levels[-1]}"
    return ", ".join(map(str, levels))


def _kind_named(name: str) -> type[Codec]:
    if kind := _by_name(BUILT_IN).get(name.lower()):
        return kind
    kinds, failures = _plug_ins()
    if kind := _by_name(kinds).get(name.lower()):
        return kind
    if failure := failures.get(name.lower()):
        raise CodecbenchError(failure)
    names = [kind.name for kind in (*BUILT_IN, *kinds)]
    raise CodecbenchError(f"There is no codec called {name!r}. {suggest(name, names)}")


@cache
def _by_name(kinds: tuple[type[Codec], ...]) -> dict[str, type[Codec]]:
    table: dict[str, type[Codec]] = {}
    for kind in kinds:
        for name in filter(None, (kind.hadoop_class, *kind.aliases)):
            simple = name.rpartition(".")[2].lower()
            table |= dict.fromkeys((name.lower(), simple, simple.removesuffix("codec")), kind)
    # Our own names win: Hadoop's alias "lzo" means LzoCodec, which is our lzo_deflate.
    return table | {kind.name: kind for kind in kinds}


@cache
def _extensions(kinds: tuple[type[Codec], ...]) -> dict[str, type[Codec]]:
    return {
        extension.lower(): kind
        for kind in kinds
        for extension in (kind.extension, *kind.other_extensions)
        if extension
    }


def _longest_suffix(path: str | os.PathLike[str]) -> tuple[str, type[Codec]] | None:
    name = os.path.basename(path).lower()
    known = _extensions((*BUILT_IN, *_plug_ins()[0]))
    suffix = max((end for end in known if name.endswith(end) and name != end), key=len, default="")
    return (suffix, known[suffix]) if suffix else None


@cache
def _plug_ins() -> tuple[tuple[type[Codec], ...], dict[str, str]]:
    """The plug-ins that load, and by name, why each of the others does not."""
    kinds: tuple[type[Codec], ...] = ()
    failures: dict[str, str] = {}
    if not _any_plug_in():
        return kinds, failures
    from importlib.metadata import entry_points

    for entry in sorted(entry_points(group=ENTRY_POINT_GROUP), key=lambda e: (e.name, e.value)):
        try:
            kind = entry.load()
            _check_plug_in(kind, (*BUILT_IN, *kinds))
            kinds += (kind,)
        except Exception as error:  # One broken plug-in must not hide the others.
            failures[entry.name.lower()] = (
                f"The codec plug-in {entry.name} ({entry.value}) failed to load: {error}. "
                "Correct, reinstall or remove its package."
            )
    return kinds, failures


def _warn_of_broken_plug_ins() -> None:
    for failure in _plug_ins()[1].values():
        warnings.warn(failure, CodecbenchWarning, stacklevel=1)


def _check_plug_in(kind: object, others: tuple[type[Codec], ...]) -> None:
    if not (isinstance(kind, type) and issubclass(kind, Codec)):
        raise TypeError("it is not a subclass of codecbench.codecs.Codec")
    for attribute, (pattern, wanted) in _REQUIRED.items():
        if not re.fullmatch(pattern, getattr(kind, attribute, "")):
            raise ValueError(f"its class must set {attribute} to {wanted}")
    if kind.default_level not in (None, *kind.levels):
        raise ValueError("its default_level is not one of its levels")
    kind()
    taken = _by_name(others) | _extensions(others)
    for name in _by_name((kind,)) | _extensions((kind,)):
        if name in taken:
            raise ValueError(f"{name} already belongs to the codec {taken[name].name}")


def _any_plug_in() -> bool:
    """A glance that spares most commands importlib.metadata, a third of their start-up time."""
    for folder in filter(os.path.exists, (entry or "." for entry in sys.path)):
        try:
            packages = [name for name in os.listdir(folder) if name.lower().endswith("-info")]
        except OSError:
            return True  # such as a zip file, which importlib can look inside
        for package in packages:
            with suppress(OSError), open(f"{folder}/{package}/entry_points.txt", "rb") as listing:
                if ENTRY_POINT_GROUP.encode() in listing.read():
                    return True
    return False
