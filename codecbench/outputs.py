"""Outputs that appear whole or not at all, and replace nothing unasked."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from codecbench.errors import CodecbenchError

StrPath = str | os.PathLike[str]


def refuse_existing(path: StrPath) -> None:
    """Raise if something is at `path` already."""
    if os.path.lexists(path):
        raise CodecbenchError(f"{path} already exists. Remove it, or choose another name.")


@contextmanager
def staged(path: StrPath, *, overwrite: bool = False) -> Iterator[Path]:
    """Yield a scratch name for a file or folder, which moves to `path` if the block succeeds.

    The name starts with a dot, so what a kill leaves behind is not input to Hadoop or to us.
    """
    final = Path(path)
    if not overwrite:
        refuse_existing(final)
    final.parent.mkdir(parents=True, exist_ok=True)
    scratch = final.with_name(f".{final.name[:50]}.{os.urandom(4).hex()}.tmp")
    try:
        yield scratch
        if not overwrite:
            refuse_existing(final)
        scratch.replace(final)
    except OSError as error:
        error.filename = str(error.filename or scratch).replace(str(scratch), str(final))
        raise
    finally:
        if scratch.is_dir():
            shutil.rmtree(scratch, ignore_errors=True)
        else:
            scratch.unlink(missing_ok=True)


def write_whole(path: StrPath, content: bytes, *, overwrite: bool = False) -> None:
    """Write a small file in one step."""
    with staged(path, overwrite=overwrite) as scratch:
        scratch.write_bytes(content)
