"""A dataset of lines: its sample, and its input stage."""

import math
import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from codecbench.advice.projection import systematic_error
from codecbench.codecs import get_codec
from codecbench.datasets.listing import DataFile
from codecbench.datasets.sampling import Stretch, spread, whole
from codecbench.formats.lines import count_lines
from codecbench.results.measurements import FileGroup
from codecbench.workflows.tuning.mix import Mix, mix_of
from codecbench.workflows.tuning.pieces import StageData, bundled, cut
from codecbench.workflows.tuning.question import Question
from codecbench.workflows.tuning.text_tasks import Task

_GROUP_WIDTH = 1.05  # files within this factor in size are priced as one group


class TextSample(NamedTuple):
    """Stretches whose weights bring them to the size that the advice is for."""

    stretches: list[Stretch]
    is_whole: bool
    files: list[FileGroup]
    mix: Mix

    @property
    def raw_bytes(self) -> float:
        return sum(stretch.weight * len(stretch.data) for stretch in self.stretches)

    @property
    def head_only_share(self) -> float:
        heads = (each.weight * len(each.data) for each in self.stretches if each.head_only)
        return sum(heads) / self.raw_bytes


def sample_text(question: Question) -> TextSample:
    files = question.files
    everything = whole(files, question.sample_bytes)
    # Less than the budget, which leaves time for a second sample of longer stretches.
    stretches = everything or spread(files, question.sample_bytes // 2)
    groups = file_groups(_raw_sizes(files, stretches), question)
    weighted = [each._replace(weight=each.weight * question.scale) for each in stretches]
    return TextSample(weighted, bool(everything), groups, mix_of(files, stretches))


def input_stage(sample: TextSample) -> StageData:
    stretches = sample.stretches
    longest = max(group.raw_bytes for group in sample.files)
    # A lone file that stands for a larger one is a stretch of that.
    lengths = [longest] if len(stretches) == 1 else [each.file_bytes for each in stretches]
    pieces = (
        piece
        for each, length in zip(stretches, lengths, strict=True)
        for piece in cut(each.data, each.weight, min(length, longest))
    )
    amounts = [each.weight * len(each.data) for each in stretches]
    compressed = any(each.layout.codec for each in stretches) and not sample.is_whole
    sequence_files = all(each.layout.format == "sequencefile" for each in stretches)
    tasks = [Task([each.data], each.weight) for each in stretches]
    mix = sample.mix.correction(tasks, [task.buffers for task in tasks])
    mix = mix._replace(amount_error=systematic_error(amounts) / sum(amounts) if compressed else 0)
    samples = mix.samples(sum(s.weight * count_lines(s.data) for s in stretches), sample.files)
    samples.container = "sequencefile" if sequence_files else None
    samples.current = _current_codec(stretches, amounts)
    by_weight = sorted(pieces, key=lambda piece: round(math.log2(piece.weight)))
    return StageData(bundled(by_weight), samples)


def file_groups(raw_sizes: Iterable[float], question: Question) -> list[FileGroup]:
    """The files at the size that the advice is for.

    More data means more files of the same sizes, except that a lone file grows. That is the
    cautious reading: it never leads to a codec that could not be split.
    """
    groups: dict[int, list[float]] = defaultdict(list)
    for size in filter(None, raw_sizes):
        groups[round(math.log(size, _GROUP_WIDTH))].append(size)
    if question.file_size:
        count = max(1, round(question.projected_bytes / question.file_size))
        return [FileGroup(count, sum(map(sum, groups.values())) * question.scale / count)]
    more = question.scale if len(question.files) > 1 else 1
    counts = [max(1, round(len(sizes) * more)) for sizes in groups.values()]
    return [
        FileGroup(count, sum(sizes) * question.scale / count)
        for count, sizes in zip(counts, groups.values(), strict=True)
    ]


def _raw_sizes(files: Sequence[DataFile], stretches: list[Stretch]) -> list[float]:
    """A file that was not sampled is taken to expand as the others with its suffix do."""
    known = {each.file.path: each.file_bytes for each in stretches}
    expansions: dict[str | None, list[float]] = defaultdict(list)
    for each in stretches:
        for key in (os.path.splitext(each.file.relative)[1], None):
            expansions[key].append(each.file_bytes / each.file.size)
    means = {key: sum(values) / len(values) for key, values in expansions.items()}
    return [
        known.get(file.path)
        or file.size * means.get(os.path.splitext(file.relative)[1], means[None])
        for file in files
    ]


def _current_codec(stretches: list[Stretch], amounts: list[float]) -> str | None:
    """The codec of nearly all of the data, at its default level, since files do not record one."""
    shares: Counter[str | None] = Counter()
    for each, amount in zip(stretches, amounts, strict=True):
        layout = each.layout
        shares[None if layout.content.lookalike else layout.codec or "none"] += round(amount)
    [(name, amount)] = shares.most_common(1)
    return get_codec(name).spec if name and amount >= 0.9 * shares.total() else None
