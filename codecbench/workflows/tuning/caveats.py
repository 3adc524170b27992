"""What a reader should know of how one result was measured."""

from collections.abc import Iterator

from codecbench.results.measurements import Measurements
from codecbench.units import MB, format_size
from codecbench.workflows.tuning.question import Question

_TOO_LITTLE = 1 * MB


def caveats(measurements: Measurements, question: Question) -> Iterator[str]:
    dataset, stages = measurements.dataset, measurements.stages
    projected, files = format_size(dataset.projected_bytes), stages["input"].files
    count = sum(group.count for group in files)
    layout = "one file" if count == 1 else f"{count:,} files"
    if dataset.generated:
        yield (
            f"No path was given, so this is a generated log dataset, projected to {projected} in "
            f"{layout}. Give your own data for advice that you can act on."
        )
    elif question.scale != 1:
        hint = "" if question.file_size else " If the files are otherwise, give --file-size."
        given = format_size(dataset.stored_bytes)
        yield f"The {given} given is projected to {projected} in {layout}.{hint}"
    if dataset.head_only_share:
        yield (
            f"{dataset.head_only_share:.0%} of the data is in files that can only be read from the "
            "start, so only their heads were sampled. If they change further in, so will the sizes."
        )
    if stages["input"].sampled_bytes < _TOO_LITTLE:
        yield "There is under 1 MB of data, so start-up costs distort the codecs' speeds."
    has_mapper = stages["input"].container != "parquet"
    if stages["map_output"].proxy and measurements.history and has_mapper:
        yield (
            f"The shuffle and the output are a proxy: they come from the {measurements.job.name} "
            "job, scaled to the history's counters. Give your own mapper with --job for its bytes."
        )
    if any(each.container == "sequencefile" for each in stages.values()):
        yield "SequenceFile records were measured as lines, which is near BLOCK compression."
