"""A suite's datasets, brought into memory."""

from collections.abc import Iterator
from itertools import groupby

from codecbench.benchmarking.subjects import Data
from codecbench.benchmarking.suite import DatasetEntry
from codecbench.datasets import sampling
from codecbench.datasets.access import describe
from codecbench.datasets.lines import read_split
from codecbench.datasets.listing import DataFile
from codecbench.datasets.splits import Split
from codecbench.errors import CodecbenchError
from codecbench.results.bench import Dataset
from codecbench.units import MiB, format_size

FEWEST_STRETCHES = 4
FEWEST_PAGES = 300
LONGEST_STREAM = 32 * MiB  # far beyond any window, so a cut here costs next to nothing


def load_dataset(entry: DatasetEntry, files: list[DataFile]) -> tuple[Dataset, Data]:
    """What the entry generates, or up to its size of the files that its paths lead to."""
    if entry.generate:
        from codecbench.datasets.generators import generate

        data = Data.of([generate(entry.generate, entry.size, entry.seed)])
        source = f"generated {entry.generate} with seed {entry.seed}"
    else:
        data, source = _from_files(files, entry.size)
    return Dataset(entry.name, source, sum(map(len, data.streams))), data


def streams_of(split: Split) -> Iterator[bytes]:
    """All of a split's content, in streams that fit in memory."""
    stream = bytearray()
    for buffer in read_split(split):
        stream += buffer
        if len(stream) >= LONGEST_STREAM:
            yield bytes(stream)
            stream.clear()
    if stream:
        yield bytes(stream)


def _from_files(files: list[DataFile], size: int) -> tuple[Data, str]:
    """The content of the files, each a stream of its own as in Hadoop, and where it came from."""
    stored = format_size(sum(file.size for file in files))
    origin = f"{len(files):,} file{'s' * (len(files) > 1)} ({stored} as stored)"
    largest = max(files, key=lambda file: file.size)
    layout = describe(largest)
    if layout.format == "parquet":
        from codecbench.datasets.row_groups import sample_pages

        pages = [page for piece in sample_pages(files, size) for page in piece.streams if page]
        pages = _thinned(pages, size)
        return Data.of(pages, parquet=True), f"{len(pages):,} Parquet pages from {origin}"
    if layout.container:
        raise CodecbenchError(
            f"{largest.name} is {layout.content.title}, a container that compresses its own "
            "parts, so it is not benchmarked as text. Export some rows as Parquet or text."
        )
    if stretches := sampling.whole(files, size):
        return Data.of([stretch.data for stretch in stretches]), f"the content of {origin}"
    longest = max(1, min(sampling.STRETCH_BYTES, size // FEWEST_STRETCHES))
    stretches = sampling.spread(files, size, longest)
    by_file = groupby(stretches, key=lambda stretch: stretch.file)
    streams = [b"".join(stretch.data for stretch in group) for _, group in by_file]
    reach = "the head of" if all(stretch.head_only for stretch in stretches) else "across"
    return Data.of(streams), f"sampled from {reach} {origin}"


def _thinned(pages: list[bytes], size: int) -> list[bytes]:
    """Nearer to `size`, with the same mix of long and short pages. Columns differ widely, so a
    few pages would not stand for them."""
    step = max(1, min(sum(map(len, pages)) // size, len(pages) // FEWEST_PAGES))
    return sorted(pages, key=len)[step // 2 :: step]
