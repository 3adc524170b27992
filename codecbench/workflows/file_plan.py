"""Which file is written from which, settled before any work starts."""

import os
from collections.abc import Callable, Iterable, Iterator
from itertools import groupby
from typing import NamedTuple, TypeGuard

from codecbench.datasets.listing import DataFile, is_data, list_files
from codecbench.errors import CodecbenchError
from codecbench.formats.files import File, is_stream, name_of
from codecbench.formats.storage import exists, file_system, is_url, local_path
from codecbench.outputs import StrPath, refuse_existing

Inputs = File | Iterable[File]
Rename = Callable[[File, str], str]
"""Given an input and a path that ends in its name, the path for its output."""


class Route(NamedTuple):
    source: File
    size: int
    """0 for a pipe."""
    target: File


class Destination(NamedTuple):
    routes: list[Route]
    folder: str | None = None
    """A folder that holds every target, does not exist yet, and is to appear whole."""
    model: str | None = None
    """The local folder that it mirrors."""


def as_list(inputs: Inputs) -> list[File]:
    if isinstance(inputs, str | os.PathLike) or hasattr(inputs, "read"):
        return [inputs]  # type: ignore[list-item]
    return list(inputs)


def is_file_path(file: File) -> TypeGuard[StrPath]:
    """Whether `file` is neither an open file, nor a pipe or a device."""
    return isinstance(file, str | os.PathLike) and not is_stream(file)


def expand(inputs: list[File]) -> Iterator[DataFile | File]:
    """The data files under the paths, with pipes left in their places."""
    for on_disk, group in groupby(inputs, is_file_path):
        files = list(group)
        yield from list_files(files) if on_disk else files  # type: ignore[arg-type]


def plan(
    inputs: list[File],
    output: File | None,
    rename: Rename,
    rename_folder: Callable[[str], str],
    force: bool,
) -> list[Destination]:
    """Route each input. No route loses a source, or replaces a file unless `force` is set."""
    if not inputs:
        raise CodecbenchError("Name at least one file or folder.")
    if output is None:
        destinations = _beside(inputs, rename, rename_folder, force)
    else:
        destinations = [_to_output(inputs, output, rename)]
    _check([route for destination in destinations for route in destination.routes], force)
    return destinations


def _beside(
    inputs: list[File], rename: Rename, rename_folder: Callable[[str], str], force: bool
) -> list[Destination]:
    destinations, loose = [], []
    for named in inputs:
        if not isinstance(named, str | os.PathLike) or is_stream(named) or is_url(named):
            raise CodecbenchError(f"Say where the output for {name_of(named)} goes, with -o.")
        path = local_path(named)
        if not os.path.isdir(path):
            loose.append(path)
            continue
        # Inside the folder, the new files would give every job each record twice.
        tidy = os.path.normpath(path)
        folder = rename_folder(os.path.abspath(tidy) if tidy.endswith(".") else tidy)
        if os.path.abspath(folder) == os.path.abspath(path):
            raise CodecbenchError(f"{path} already has that extension. Name another with -o.")
        if not force:
            refuse_existing(folder)
        destinations.append(_into(folder, list_files(path), rename, path))
        _refuse_leftovers(folder, destinations[-1].routes)
    if loose:
        files = list_files(loose)
        destinations.append(Destination([_route(f, rename(f.path, f.path)) for f in files]))
    return destinations


def _to_output(inputs: list[File], output: File, rename: Rename) -> Destination:
    found = list(expand(inputs))
    if not isinstance(output, str | os.PathLike) or is_stream(output):
        return Destination([_route(file, output) for file in found])
    path, first = local_path(output), inputs[0]
    named = local_path(first) if isinstance(first, str | os.PathLike) else first
    one_file = len(found) == 1 and _route(found[0], path).source == named
    if one_file and not (os.path.isdir(path) or path.endswith(os.sep)):
        return Destination([_route(found[0], path)])
    files = [file for file in found if isinstance(file, DataFile)]
    if len(files) < len(found):
        raise CodecbenchError("A pipe has no name to keep. Give it alone, with a file for -o.")
    if is_url(path):
        return _to_remote_folder(inputs, path.rstrip("/"), files, rename)
    if os.path.lexists(path) and not os.path.isdir(path):
        raise CodecbenchError(f"{path} is a file, and these inputs need a folder for -o.")
    for folder in filter(os.path.isdir, (local_path(i) for i in inputs if is_file_path(i))):
        inside = os.path.relpath(os.path.realpath(path), os.path.realpath(folder))
        if inside == "." or is_data(inside):  # which ../x and _x are not
            raise CodecbenchError(
                f"With the output in {path}, a job that reads {folder} would get every record "
                "twice. Name a folder outside it."
            )
    mirrors = len(inputs) == 1 and isinstance(named, str) and os.path.isdir(named)
    return _into(path, files, rename, str(named) if mirrors else None)


def _to_remote_folder(
    inputs: list[File], folder: str, files: list[DataFile], rename: Rename
) -> Destination:
    if exists(folder):
        raise CodecbenchError(f"{name_of(folder)} already exists. Remove it, or name a new folder.")
    for url in (named for named in inputs if isinstance(named, str) and is_url(named)):
        (system, source), (other, target) = file_system(url), file_system(folder)
        if system is other and is_data(os.path.relpath(target, source)):
            raise CodecbenchError(
                f"With the output in {name_of(folder)}, a job that reads {name_of(url)} would get "
                "every record twice. Name a folder outside it."
            )
    return _into(folder, files, rename, None)


def _into(folder: str, files: list[DataFile], rename: Rename, model: str | None) -> Destination:
    for file in files:
        if os.path.isabs(file.relative) or ".." in file.relative.split("/"):
            raise CodecbenchError(f"{file.name} would land outside {folder}. Name it on its own.")
    routes = [_route(f, rename(f.path, os.path.join(folder, f.relative))) for f in files]
    return Destination(routes, None if os.path.lexists(folder) else folder, model)


def _refuse_leftovers(folder: str, routes: list[Route]) -> None:
    """A folder that is written again must not keep parts that its source no longer has."""
    try:
        present = {file.path for file in list_files(folder)}
    except CodecbenchError:  # It has no data, or does not exist.
        return
    if leftovers := present - {route.target for route in routes}:
        raise CodecbenchError(
            f"{min(leftovers)} would stay among the new files, though nothing in the input "
            f"becomes it. Remove it or all of {folder}, or use -o."
        )


def _route(file: DataFile | File, target: File) -> Route:
    if isinstance(file, DataFile):
        return Route(file.path, file.size, target)
    return Route(os.fspath(file) if isinstance(file, os.PathLike) else file, 0, target)


def refuse_to_replace(sources: list[File], targets: list[File]) -> None:
    """Raise if a target is one of the sources, under any name."""
    known = {_identity(source): source for source in sources}
    for identity in filter(None, map(_identity, targets)):
        if identity in known:
            raise CodecbenchError(
                f"{name_of(known[identity])} is both input and output, and inputs are never "
                "replaced. Name another output."
            )


def _check(routes: list[Route], force: bool) -> None:
    refuse_to_replace([route.source for route in routes], [route.target for route in routes])
    claimed: dict[StrPath, File] = {}
    for source, _, target in routes:
        if not isinstance(target, str) or is_stream(target):
            continue
        if (path := os.path.abspath(target)) in claimed:
            raise CodecbenchError(
                f"{name_of(claimed[path])} and {name_of(source)} would both become {target}. "
                "Convert them one at a time, with -o."
            )
        claimed[path] = source
        if not force and os.path.lexists(target):
            raise CodecbenchError(f"{target} already exists. Replace it with --force, or use -o.")


def _identity(file: File) -> tuple[object, object] | None:
    """What makes a regular file the same one under any name."""
    if isinstance(file, str) and is_url(file):
        return file_system(file)
    try:
        handle = file if isinstance(file, str | os.PathLike) else file.fileno()
        status = os.stat(handle)
    except (OSError, AttributeError):
        return None
    return (status.st_dev, status.st_ino) if os.path.isfile(handle) else None
