"""Stored bytes, from a local path or an fsspec URL. Local paths never import fsspec."""

import errno
import io
import os
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO

from codecbench.errors import CodecbenchError, NotInstalled
from codecbench.outputs import StrPath
from codecbench.units import KiB, MiB

ATTEMPTS = 4
FIRST_PAUSE = 0.1  # seconds; it doubles
SMALLEST_FETCH = 32 * KiB
LARGEST_READ_AHEAD = 16 * MiB

_S3 = ("s3", "s3a", "s3n")
_CLIENTS = {"gs": "gcsfs", "gcs": "gcsfs", "hdfs": "pyarrow", "webhdfs": "requests"}
_SCHEME = re.compile(r"([a-z][a-z0-9+]+)(?:::[a-z0-9+]+)*://", re.IGNORECASE)
_FILE_SCHEME = re.compile(r"^file:(?://(?:localhost)?)?(?=/)")
_SECRETS = re.compile(
    r"(?<=://)[^/:@\s]*:(?!\d+/)[^@\s]*(?:@[^/@\s]*)*(?=@)"  # user:password, which may hold / or @
    r"|(?:(?<=s3://)|(?<=s3[an]://))[^/:@\s]*:[^@\s]*(?=@)"  # a bucket has no port to mistake
    r"|(?:(?<=http://)|(?<=https://))[^/\s]+(?=@)"  # a token in place of a user
    r"|(?<=\?)[^\s/?=]+=[^\s'\"]*",  # a query: signatures and delegation tokens
    re.IGNORECASE,
)


def is_url(path: StrPath) -> bool:
    """Whether `path` is on another file system than the local one."""
    return bool(_SCHEME.match(local_path(path)))


def local_path(path: StrPath) -> str:
    """`path` without the `file:` that Hadoop and Spark put before local paths."""
    return _FILE_SCHEME.sub("", os.fspath(path))


def redact(path: StrPath) -> str:
    """`path`, or any text that holds URLs, with passwords and signed queries blanked."""
    text = os.fspath(path)
    return _SECRETS.sub("***", text) if "://" in text else text


def open_stored(path: StrPath, size: int | None = None) -> BinaryIO:
    """The bytes as stored, seekable. A read comes up short only at the file's real end.

    `size` is that of a remote file when it was listed, which it must still have.
    """
    if not is_url(path):
        return open(local_path(path), "rb")
    return _RemoteFile(os.fspath(path), size)  # type: ignore[return-value]


def exists(path: StrPath) -> bool:
    """Whether a file, a folder or a link has that name."""
    if not is_url(path):
        return os.path.lexists(local_path(path))
    system, name = file_system(url := os.fspath(path))
    with remote_errors(url):
        system.invalidate_cache()
        try:
            system.info(name)  # exists() would answer no to a store that refuses or is down
        except FileNotFoundError:
            return False
    return True


def file_system(url: str) -> tuple[Any, str]:
    """The fsspec file system of `url`, and the path within it."""
    from fsspec.core import url_to_fs

    scheme, rest = url.split(":", 1)
    scheme = "s3" if scheme.lower() in _S3 else scheme.lower()
    if scheme == "s3" and "@" in _SECRETS.sub("", url).split("/")[2]:
        raise CodecbenchError(
            f"{redact(url)}: keys do not go in the URL. "
            "Set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE."
        )
    with remote_errors(url):
        try:
            system, path = url_to_fs(f"{scheme}:{rest}")
        except ImportError:
            if scheme == "s3":
                raise NotInstalled("Reaching S3", "s3") from None
            if scheme not in _CLIENTS:
                raise
            advice = f"Run: pip install {_CLIENTS[scheme]}"
            raise CodecbenchError(f"{scheme}:// needs a client library. {advice}") from None
    return system, path


@contextmanager
def remote_errors(url: str) -> Iterator[None]:
    """Turn whatever a store's client raises into one of our errors, free of secrets."""
    try:
        yield
    except CodecbenchError:
        raise
    except FileNotFoundError:
        raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), redact(url)) from None
    except Exception as error:  # Each client has a family of exceptions of its own.
        cause = redact(str(error) or type(error).__name__).rstrip(". ")
        for secret in _SECRETS.findall(url):
            cause = cause.replace(secret.partition(":")[2] or secret, "***")
        advice = "" if isinstance(error, ImportError) else " Check the URL and your credentials."
        raise CodecbenchError(f"{redact(url)}: {cause}.{advice}") from None


class _RemoteFile(io.BufferedIOBase):
    """Fetches the ranges that are asked for, and tries again if one arrives short.

    It reads ahead by at most a quarter of what has been read in a row, so that sampling fetches
    little and a long scan makes few requests.
    """

    def __init__(self, url: str, size: int | None) -> None:
        self.name, self._url = redact(url), url
        self._file: Any = None
        system, path = file_system(url)
        with remote_errors(url):
            if size is None:  # It was not listed just now, so what the client remembers may be old.
                system.invalidate_cache(path)
            self._file = system.open(path, "rb", cache_type="none")
            if getattr(self._file, "size", 0) is None:
                raise CodecbenchError(
                    f"{self.name}: the server gives no size or no ranges. Download the file."
                )
            self._size: int = self._file.seek(0, os.SEEK_END)
        if size not in (None, self._size):
            raise CodecbenchError(f"{self.name} has changed since it was listed. Try again.")
        self._position = self._run_start = self._held_start = 0
        self._held = b""

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._position = offset + (0, self._position, self._size)[whence]
        return self._position

    def read(self, size: int | None = -1) -> bytes:
        start = self._position
        end = self._size if size is None or size < 0 else min(start + size, self._size)
        if start >= end:
            return b""
        held_end = self._held_start + len(self._held)
        if not self._held_start <= start <= held_end:
            self._held, self._run_start, self._held_start, held_end = b"", start, start, start
        if end > held_end:
            ahead = min((start - self._run_start) // 4, LARGEST_READ_AHEAD)
            stop = min(max(end, held_end + ahead, held_end + SMALLEST_FETCH), self._size)
            self._held = self._held[start - self._held_start :] + self._fetch(held_end, stop)
            self._held_start = start
        self._position = end
        return self._held[start - self._held_start : end - self._held_start]

    read1 = read

    def close(self) -> None:
        if self._file is not None:
            self._file.close()
        super().close()

    def _fetch(self, start: int, end: int) -> bytes:
        for attempt in range(ATTEMPTS):
            time.sleep(attempt and FIRST_PAUSE * 2 ** (attempt - 1))
            try:
                with remote_errors(self._url):
                    self._file.seek(start)
                    data: bytes = self._file.read(end - start)
            except CodecbenchError as error:
                problem = str(error).removeprefix(f"{self.name}: ")
                continue
            if len(data) == end - start:
                return data
            problem = f"got {len(data):,} bytes of {end - start:,}. Did the file change?"
        raise CodecbenchError(f"{self.name}, byte {start}: {ATTEMPTS} reads failed: {problem}")
