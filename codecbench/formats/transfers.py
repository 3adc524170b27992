"""Writing to a URL, and local stand-ins for work that needs a real folder."""

import io
import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from codecbench.errors import CodecbenchError
from codecbench.formats.storage import (
    exists,
    file_system,
    is_url,
    local_path,
    open_stored,
    redact,
    remote_errors,
)
from codecbench.outputs import StrPath, write_whole
from codecbench.units import MiB

FETCH_LIMIT, MOST_FETCHED = 256 * MiB, 1000
"""In bytes and in files, for what is copied here whole."""

_STAND_INS: dict[str, str] = {}  # the URL of each that is in use
_OBJECT_STORES = ("s3:", "s3a:", "s3n:", "gs:", "gcs:")
"""These show an object only once it is committed, and rename by copying."""


@contextmanager
def create_remote(url: str, *, overwrite: bool = False) -> Iterator[io.RawIOBase]:
    """A sink for a file that appears at `url` only if the block succeeds."""
    _refuse(url, overwrite)
    system, final = file_system(url)
    direct = url.lower().startswith(_OBJECT_STORES)
    folder = final.rpartition("/")[0]
    draft = final if direct else f"{folder}/.{os.urandom(8).hex()}.tmp"
    with remote_errors(url):
        if not direct:
            system.makedirs(folder, exist_ok=True)
        file = system.open(draft, "wb", autocommit=not direct)
    try:
        yield _Sink(file, url)
        with remote_errors(url):
            file.close()
            file.commit() if direct else _rename(system, draft, final)
    except BaseException:
        with suppress(Exception):
            if direct:
                file.discard()
                file.closed = True  # or collecting it would send what it still holds
            else:
                file.close()
                system.rm_file(draft)
        raise


def write_stored(path: StrPath, content: bytes, *, overwrite: bool = False) -> None:
    """Write a small file, here or at a URL, which appears whole or not at all."""
    if not is_url(path):
        write_whole(local_path(path), content, overwrite=overwrite)
        return
    with create_remote(os.fspath(path), overwrite=overwrite) as sink:
        sink.write(content)


@contextmanager
def uploaded(folder: StrPath, *, overwrite: bool = False) -> Iterator[Path]:
    """A local name for an output folder. If that is a URL, the files go there after the block.

    Each appears whole, and a `_SUCCESS` comes last.
    """
    if not is_url(folder):
        yield Path(local_path(folder))
        return
    _refuse(url := os.fspath(folder).rstrip("/"), overwrite)
    with _stand_in(url) as local:
        yield local
        files = sorted(filter(Path.is_file, local.rglob("*")), key=lambda f: f.name == "_SUCCESS")
        targets = [f"{url}/{file.relative_to(local)}" for file in files]
        with removed_on_failure(() if overwrite else targets):
            for file, target in zip(files, targets, strict=True):
                with file.open("rb") as source, create_remote(target, overwrite=True) as sink:
                    shutil.copyfileobj(source, sink, MiB)


@contextmanager
def removed_on_failure(urls: Iterable[str]) -> Iterator[None]:
    """For the files of a new folder, which an object store cannot make appear in one step."""
    try:
        yield
    except BaseException:
        with suppress(Exception):  # A store that is down would make each file wait in turn.
            for system, path in map(file_system, urls):
                with suppress(FileNotFoundError):
                    system.rm_file(path)
        raise


@contextmanager
def fetched(path: StrPath) -> Iterator[Path]:
    """A local name for a file or folder that is read whole, such as a job's history."""
    if not is_url(path):
        yield Path(local_path(path))
        return
    system, root = file_system(url := os.fspath(path).rstrip("/"))
    with remote_errors(url):
        system.invalidate_cache()
        info = system.info(root)
        found = system.find(root, detail=True) if info["type"] == "directory" else {root: info}
    if len(found) > MOST_FETCHED or sum(each["size"] or 0 for each in found.values()) > FETCH_LIMIT:
        raise CodecbenchError(
            f"{redact(url)} holds over {FETCH_LIMIT // MiB} MiB or {MOST_FETCHED:,} files, the "
            "limit for a result or a history. Name the very files."
        )
    with _stand_in(url) as local:
        for name in (name[len(root) :] for name in found):
            if not name.endswith("/") and ".." not in name.split("/"):
                (copy := local / name.lstrip("/")).parent.mkdir(parents=True, exist_ok=True)
                with open_stored(url + name) as source, copy.open("wb") as sink:
                    shutil.copyfileobj(source, sink, MiB)
        yield local


def real_names(text: str) -> str:
    """`text` with each stand-in that is in use called by its URL."""
    for local, url in _STAND_INS.copy().items():
        text = text.replace(local, url)
    return text


@contextmanager
def _stand_in(url: str) -> Iterator[Path]:
    """A scratch path with the URL's last name. Errors speak of the URL instead."""
    shown = redact(url).removesuffix("?***")
    with tempfile.TemporaryDirectory(prefix="codecbench-") as scratch:
        local = Path(scratch, shown.rpartition("/")[2].strip(".") or "data")
        _STAND_INS[str(local)] = shown
        try:
            yield local
        except CodecbenchError as error:
            if str(local) not in str(error):
                raise
            raise CodecbenchError(real_names(str(error))) from None
        finally:
            del _STAND_INS[str(local)]


def _refuse(url: str, overwrite: bool) -> None:
    if url.lower().startswith(("http:", "https:")):
        raise CodecbenchError(f"{redact(url)}: HTTP is only read. Use the store's own URL.")
    if not overwrite and exists(url):
        raise CodecbenchError(f"{redact(url)} already exists. Remove it, or choose another name.")


def _rename(system: Any, draft: str, final: str) -> None:
    if system.isfile(final):  # HDFS renames onto no existing file, and WebHDFS does not say so.
        system.rm_file(final)
    system.mv(draft, final)


class _Sink(io.RawIOBase):
    def __init__(self, file: Any, url: str) -> None:
        self._file, self._url = file, url

    def writable(self) -> bool:
        return True

    def write(self, data: Any, /) -> int:
        with remote_errors(self._url):
            self._file.write(data)
        return memoryview(data).nbytes
