"""A suite's datasets, brought into memory."""

from codecbench.benchmarking.subjects import Data
from codecbench.benchmarking.suite import DatasetEntry
from codecbench.results.bench import Dataset


def load_dataset(entry: DatasetEntry) -> tuple[Dataset, Data]:
    if entry.generate:
        from codecbench.datasets.generators import generate

        data = Data.of([generate(entry.generate, entry.size, entry.seed)])
        source = f"generated {entry.generate} with seed {entry.seed}"
    else:
        data, source = _from_files(entry)
    return Dataset(entry.name, source, sum(map(len, data.streams))), data
