"""From what a user names (files, folders, globs, URLs) to the data files in it."""

import os
import re
import stat
import warnings
from collections.abc import Iterable, Iterator
from operator import attrgetter
from typing import BinaryIO, NamedTuple

from codecbench.errors import CodecbenchError, CodecbenchWarning
from codecbench.formats.storage import (
    file_system,
    is_url,
    local_path,
    open_stored,
    redact,
    remote_errors,
)
from codecbench.outputs import StrPath

SWARM = 100  # files: fewer are not worth merging, however small

Paths = StrPath | Iterable[StrPath]

_WILDCARD = re.compile(r"[*?\[]")
_BRACES = re.compile(r"\{([^{}]*,[^{}]*)\}")
_LZO_INDEX = (".lzo.index", ".lzo.index.tmp")


class DataFile(NamedTuple):
    """A file and its size when it was listed. Listing opens nothing."""

    path: str
    """May hold credentials: print `name`."""
    size: int
    relative: str = ""
    """The path below the folder that was named, or the last component if the file itself was."""

    @property
    def name(self) -> str:
        return redact(self.path)

    def open(self) -> BinaryIO:
        """The bytes as stored."""
        return open_stored(self.path, self.size)

    def __repr__(self) -> str:
        return f"DataFile({self.name!r}, {self.size})"


def is_data(name: str) -> bool:
    """Whether a file of this name is input. Hadoop passes over `_SUCCESS` and `.part-0.crc`."""
    return not name.startswith(("_", ".")) and not name.lower().endswith(_LZO_INDEX)


def list_files(paths: Paths) -> list[DataFile]:
    """The data files under each path, subfolders included, sorted by name within each path."""
    return list_with_companions(paths)[0]


def list_with_companions(paths: Paths) -> tuple[list[DataFile], list[DataFile]]:
    """The data files, and the markers, checksums and indexes that were found among them."""
    names = [paths] if isinstance(paths, str | os.PathLike) else list(paths)
    files: list[DataFile] = []
    companions: list[DataFile] = []
    named_companions: list[DataFile] = []
    for path in map(local_path, names):
        for file in _expand(path):
            if is_data(os.path.basename(file.relative)):
                files.append(file)
            else:
                (named_companions if file.path == path else companions).append(file)
    if not files:
        if named_companions:
            return named_companions, companions
        listed = ", ".join(map(redact, names)) or "an empty list of paths"
        hint = " Names that start with _ or . are not data, nor are indexes." if companions else ""
        raise CodecbenchError(f"There are no data files in {listed}.{hint} Check the path.")
    # The shell turns out/* into names like these, so naming one does not make it data.
    for file in named_companions:
        if file.size and not file.path.lower().endswith((".crc", *_LZO_INDEX)):
            message = f"{file.name} is left out, as Hadoop would. Name it alone to read it."
            warnings.warn(message, CodecbenchWarning, stacklevel=3)
    return files, companions + named_companions


def _expand(path: str) -> list[DataFile]:
    """A name is taken literally if it exists, and otherwise as a glob, with Hadoop's {a,b}."""
    walk, match = (_walk_remote, _match_remote) if is_url(path) else (_walk_local, _match_local)
    try:
        return sorted(walk(path), key=attrgetter("path"))
    except FileNotFoundError as error:
        if error.filename != redact(path):
            raise
    if path.startswith(("http:", "https:")) or not (_WILDCARD.search(path) or _BRACES.search(path)):
        raise CodecbenchError(f"{redact(path)} does not exist. Check the path.")
    base = _fixed_part(path)
    found = {file.path: file for pattern in _unbraced(path) for file in match(pattern)}
    if not found:
        raise CodecbenchError(f"No files match {redact(path)}. Check the pattern.")
    return [file._replace(relative=name[len(base) :]) for name, file in sorted(found.items())]


def _fixed_part(pattern: str) -> str:
    """The folder, with its slash, that precedes the first wildcard."""
    literal = re.split(r"[*?\[{]", pattern)[0]
    return literal[: literal.rfind("/") + 1]


def _unbraced(pattern: str) -> list[str]:
    if not (braces := _BRACES.search(pattern)):
        return [pattern]
    before, after = pattern[: braces.start()], pattern[braces.end() :]
    return [whole for part in braces[1].split(",") for whole in _unbraced(before + part + after)]


def _is_visible(folders: str) -> bool:
    """Whether none of these folders is hidden. To Spark, `_day=1` is a partition and is not."""
    return not any(
        name.startswith(".") or (name.startswith("_") and "=" not in name)
        for name in folders.split("/")
    )


def _walk_local(path: str) -> Iterator[DataFile]:
    status = os.stat(path)
    if stat.S_ISDIR(status.st_mode):
        yield from _walk_folder(path, "", {(status.st_dev, status.st_ino)})
    elif stat.S_ISREG(status.st_mode):
        yield DataFile(path, status.st_size, os.path.basename(path))
    else:
        raise CodecbenchError(f"{path} is a pipe or a device. Save the data to a file first.")


def _walk_folder(folder: str, prefix: str, ancestors: set[tuple[int, int]]) -> Iterator[DataFile]:
    with os.scandir(folder) as scan:
        entries = list(scan)
    for entry in entries:
        try:
            status = entry.stat()
        except FileNotFoundError:
            if is_data(entry.name):
                raise  # a broken link where data should be
            continue
        if stat.S_ISREG(status.st_mode):
            yield DataFile(entry.path, status.st_size, prefix + entry.name)
        elif stat.S_ISDIR(status.st_mode) and _is_visible(entry.name):
            identity = status.st_dev, status.st_ino
            if identity not in ancestors:  # or it is a link that leads back up
                yield from _walk_folder(
                    entry.path, f"{prefix}{entry.name}/", ancestors | {identity}
                )


def _match_local(pattern: str) -> Iterator[DataFile]:
    from glob import iglob

    skip = len(_fixed_part(pattern))
    for path in iglob(pattern, recursive=True):
        if _is_visible(path[skip:] if os.path.isdir(path) else os.path.dirname(path[skip:])):
            yield from _walk_local(path)


def _walk_remote(url: str) -> Iterator[DataFile]:
    system, root = file_system(url)
    with remote_errors(url):
        system.invalidate_cache()
        if system.info(root)["type"] != "directory":
            with open_stored(url) as file:
                size = file.seek(0, os.SEEK_END)
            yield DataFile(url, size, redact(url).removesuffix("?***").rpartition("/")[2])
            return
        found = system.find(root, detail=True)
    for path, info in found.items():
        relative = path[len(root) :].lstrip("/")
        is_file = info["type"] == "file" and relative and not path.endswith("/")
        if is_file and _is_visible(os.path.dirname(relative)):
            yield DataFile(f"{url.rstrip('/')}/{relative}", info["size"], relative)


def _match_remote(pattern: str) -> Iterator[DataFile]:
    base = _fixed_part(pattern)
    system, root = file_system(base)
    root = root.rstrip("/") + "/"
    with remote_errors(pattern):
        system.invalidate_cache()
        found = system.glob(root + pattern[len(base) :], detail=True)
    for path, info in found.items():
        relative = path[len(root) :]
        if info["type"] == "directory":
            if _is_visible(relative):
                yield from _walk_remote(base + relative)
        elif not path.endswith("/") and _is_visible(os.path.dirname(relative)):
            yield DataFile(base + relative, info["size"], relative)
