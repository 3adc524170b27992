"""compress, decompress and cat, over files, folders and pipes."""

import io
import os
import sys
import warnings
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from functools import partial
from itertools import groupby
from typing import IO, Literal

from codecbench.codecs import Codec, codec_for, get_codec
from codecbench.codecs.parallel import in_order, thread_count
from codecbench.codecs.registry import remove_extension
from codecbench.codecs.source import MAX_WINDOW
from codecbench.datasets.listing import DataFile, is_data, list_files
from codecbench.errors import CodecbenchError, CodecbenchWarning
from codecbench.formats.files import File, name_of, source_of
from codecbench.formats.reading import content, copy, format_to_read
from codecbench.formats.recognise import recognise
from codecbench.formats.storage import is_url
from codecbench.outputs import staged
from codecbench.progress import Progress, silent
from codecbench.scale_out import Mapper, discard_scratch
from codecbench.units import MiB
from codecbench.workflows.file_convert import (
    Conversion,
    Converted,
    convert_file,
    is_sequencefile,
    no_codec,
    refuse_container,
)
from codecbench.workflows.file_plan import (
    Destination,
    Inputs,
    Route,
    as_list,
    expand,
    is_file_path,
    plan,
    refuse_to_replace,
)

_SEQUENCEFILE = ".seq"
_SMALL_FILE = 2 * MiB
"""Files below this go to a thread each, where a larger one gets all of the threads."""


def compress(
    inputs: Inputs,
    codec: str | Codec | None = None,
    output: File | None = None,
    *,
    sequencefile: Literal["none", "record", "block"] | None = None,
    source_codec: str | Codec | None = None,
    force: bool = False,
    threads: int | None = None,
    max_window: int = MAX_WINDOW,
    mapper: Mapper | None = None,
    progress: Progress = silent,
) -> list[Converted]:
    """Compress files and folders, or recompress those in another codec. Sources are kept.

    `data.txt` and `data.txt.gz` become `data.txt.zst`, and the folder `logs` becomes `logs.zst`.
    With no `codec`, the extension of `output` chooses it. A SequenceFile stays one, and
    `sequencefile` turns lines of text into one.
    """
    by_name = codec_for(name_of(output)) if output is not None else None
    if not (spec := codec or by_name or (sequencefile == "none" and "none")):
        raise CodecbenchError("Choose a codec with --codec. `codecbench codecs` lists them.")
    chosen = get_codec(spec)
    extension = _SEQUENCEFILE if sequencefile else chosen.extension

    def rename(file: File, path: str) -> str:
        if is_sequencefile(file):
            return path  # A codec's extension would have Hadoop decompress the whole file.
        return remove_extension(path) + extension

    def rename_folder(path: str) -> str:
        return remove_extension(path) + extension if extension else _plain_folder(path)

    destinations = plan(as_list(inputs), output, rename, rename_folder, force)
    routes = [route for destination in destinations for route in destination.routes]
    if len(routes) > 1 and not is_file_path(routes[0].target):
        raise CodecbenchError("A pipe takes one file. To join several: cat PATH... | compress -")
    if len(routes) == 1 and is_file_path(routes[0].target):
        whole = not (sequencefile or (routes[0].size and is_sequencefile(routes[0].source)))
        _check_name(name_of(routes[0].target), chosen if whole else None)
    kind = sequencefile.upper() if sequencefile else None
    how = Conversion(chosen, source_codec, kind, thread_count(threads), max_window, force)
    return _run(destinations, how, mapper, progress)


def decompress(
    inputs: Inputs,
    output: File | None = None,
    *,
    codec: str | Codec | None = None,
    force: bool = False,
    threads: int | None = None,
    max_window: int = MAX_WINDOW,
    mapper: Mapper | None = None,
    progress: Progress = silent,
) -> list[Converted]:
    """Decompress files and folders, by their extensions or by `codec`. Sources are kept.

    `data.txt.gz` becomes `data.txt`. The folder `logs.gz` becomes `logs`, and `logs` becomes
    `logs.plain`. The uncompressed files in a folder are copied.
    """
    named = as_list(inputs)
    for file in named if not codec else ():
        if is_file_path(file) and is_data(os.path.basename(name_of(file))):
            _require_codec(list_files(file))
    destinations = plan(named, output, lambda _, path: remove_extension(path), _plain_folder, force)
    for source, _, target in (route for place in destinations for route in place.routes):
        if isinstance(target, str) and not codec_for(remove_extension(name_of(source))):
            _check_name(target, None)  # unless there is a second codec inside, as in a.gz.lzo
    how = Conversion(None, codec, None, thread_count(threads), max_window, force)
    return _run(destinations, how, mapper, progress)


def cat(
    inputs: Inputs,
    output: IO[bytes] | io.IOBase | None = None,
    *,
    codec: str | Codec | None = None,
    threads: int | None = None,
    max_window: int = MAX_WINDOW,
) -> None:
    """Write the content of files and folders to a binary file, by default standard output.

    A SequenceFile gives key, tab, value, one record a line.
    """
    if output is None:
        sys.stdout.flush()
        output = sys.stdout.buffer
    files = [f.path if isinstance(f, DataFile) else f for f in expand(as_list(inputs))]
    refuse_to_replace(files, [output])
    try:
        for file in files:
            with source_of(file, max_window) as source:
                format = format_to_read(source, codec)
                refuse_container(source, format, "To print its bytes, add --codec none.")
                copy(content(source, format, thread_count(threads)), output)
    finally:
        output.flush()


def _plain_folder(path: str) -> str:
    return remove_extension(path) if codec_for(path) else f"{path}.plain"


def _require_codec(files: list[DataFile]) -> None:
    """At least one of `files` must be named as compressed."""
    if not any(codec_for(file.relative) for file in files):
        with source_of(files[0].path) as source:
            raise no_codec(source.name, recognise(source))


def _check_name(name: str, codec: Codec | None) -> None:
    """Hadoop goes by the extension alone, so an output's name must not mislead it."""
    extension, implied = codec.extension if codec else "", codec_for(name)
    if implied and implied.extension != extension:
        wanted = f"End it with {extension}." if extension else "Leave that extension off."
        raise CodecbenchError(f"Hadoop would read {name} as {implied.name}. {wanted}")
    if not name.lower().endswith(extension):
        message = f"Hadoop will read {name} as plain text unless its name ends with {extension}."
        warnings.warn(message, CodecbenchWarning, stacklevel=3)


def _run(
    destinations: list[Destination], how: Conversion, mapper: Mapper | None, progress: Progress
) -> list[Converted]:
    with ExitStack() as stack:
        routes = [route for place in destinations for route in _stage(place, stack)]
        if mapper and all(is_file_path(r.source) and is_file_path(r.target) for r in routes):
            stack.callback(discard_scratch, [str(route.target) for route in routes])
            # A task that is tried again finds the output of its first attempt.
            outcomes = list(mapper(partial(convert_file, how._replace(overwrite=True)), routes))
        else:
            outcomes = list(_convert_here(routes, how, progress))
    targets = (name_of(route.target) for place in destinations for route in place.routes)
    return [done._replace(target=name) for done, name in zip(outcomes, targets, strict=True)]


def _stage(destination: Destination, stack: ExitStack) -> list[Route]:
    """The routes, led into a scratch folder if theirs is new. It takes its name at the end."""
    routes, folder, model = destination
    if folder is None:
        return routes
    if is_url(folder):
        from codecbench.formats.transfers import removed_on_failure

        stack.enter_context(removed_on_failure(str(route.target) for route in routes))
        return routes
    scratch = stack.enter_context(staged(folder))
    scratch.mkdir(os.stat(model).st_mode & 0o777 | 0o700 if model else 0o777)
    if model and os.path.exists(os.path.join(model, "_SUCCESS")):
        (scratch / "_SUCCESS").touch()
    return [
        r._replace(target=str(scratch / os.path.relpath(str(r.target), folder))) for r in routes
    ]


def _convert_here(routes: list[Route], how: Conversion, progress: Progress) -> Iterator[Converted]:
    step = "Compressing" if how.codec else "Decompressing"
    done, total = 0, sum(route.size for route in routes)

    def advance(stored: int) -> None:
        progress(step, done + stored, total)

    def is_small(route: Route) -> bool:
        return len(routes) > 1 and 0 < route.size < _SMALL_FILE and is_file_path(route.target)

    for small, group in groupby(routes, is_small):
        outcomes: Iterable[Converted]
        if small:
            alone = how._replace(threads=1)
            outcomes = in_order(((partial(convert_file, alone, r), 0) for r in group), how.threads)
        else:
            outcomes = (convert_file(how, route, advance) for route in group)
        for outcome in outcomes:
            done += outcome.bytes_read
            advance(0)
            yield outcome
