"""The counters that a job prints when it ends, however they were pasted."""

import re
from datetime import datetime

from codecbench.errors import CodecbenchError
from codecbench.runtimes.hadoop.past_run import PastRun

LABELS = {
    "Launched map tasks": "TOTAL_LAUNCHED_MAPS",
    "Launched reduce tasks": "TOTAL_LAUNCHED_REDUCES",
    "Failed map tasks": "NUM_FAILED_MAPS",
    "Failed reduce tasks": "NUM_FAILED_REDUCES",
    "Killed map tasks": "NUM_KILLED_MAPS",
    "Killed reduce tasks": "NUM_KILLED_REDUCES",
    "Total time spent by all map tasks (ms)": "MILLIS_MAPS",
    "Total time spent by all reduce tasks (ms)": "MILLIS_REDUCES",
    "Map input records": "MAP_INPUT_RECORDS",
    "Map output records": "MAP_OUTPUT_RECORDS",
    "Map output bytes": "MAP_OUTPUT_BYTES",
    "Map output materialized bytes": "MAP_OUTPUT_MATERIALIZED_BYTES",
    "Input split bytes": "SPLIT_RAW_BYTES",
    "Combine input records": "COMBINE_INPUT_RECORDS",
    "Combine output records": "COMBINE_OUTPUT_RECORDS",
    "Reduce input groups": "REDUCE_INPUT_GROUPS",
    "Reduce shuffle bytes": "REDUCE_SHUFFLE_BYTES",
    "Reduce input records": "REDUCE_INPUT_RECORDS",
    "Reduce output records": "REDUCE_OUTPUT_RECORDS",
    "Spilled Records": "SPILLED_RECORDS",
    "Shuffled Maps": "SHUFFLED_MAPS",
    "GC time elapsed (ms)": "GC_TIME_MILLIS",
    "CPU time spent (ms)": "CPU_MILLISECONDS",
    "Bytes Read": "BYTES_READ",
    "Bytes Written": "BYTES_WRITTEN",
}
_NAMES = {label.lower(): name for label, name in LABELS.items()} | {
    name.lower(): name for name in LABELS.values()
}
# Jobs often call their own counters "bytes read", so these two are taken from under their heading.
_HEADINGS = {
    "BYTES_READ": "file input format counters",
    "BYTES_WRITTEN": "file output format counters",
}

_NUMBER = r"\d{1,3}(?:,\d{3}){1,6}(?!\d)|\d{1,19}"
# After `=`, or the last of the map, reduce and total columns of the history server's table.
_VALUE = rf"(?: ?[=:] ?|(?:[ |]{{1,3}}(?:{_NUMBER})){{2}}[ |]{{1,3}})(?P<value>{_NUMBER})"
_COUNTER = re.compile(
    r"(?:(?P<scheme>[a-z][a-z0-9]{1,9})(?:: number of bytes |_bytes_)(?P<way>read|written)"
    rf"|(?P<label>{'|'.join(map(re.escape, _NAMES))})){_VALUE}"
)
_STAMP = r"(\d\d[/-]\d\d[/-]\d\d)[ t](\d\d:\d\d:\d\d)[^:]{0,80}: "


def read_console(pasted: str, source: str) -> PastRun | None:
    """The one job in this text, or None if it holds no counters."""
    text = " ".join(pasted.lower().split())
    if failure := re.search(r"(job_\w{1,60}) failed with state (\w{1,20})", text):
        raise CodecbenchError(
            f"{source}: {failure[1]} ended as {failure[2].upper()}, so its counters cover only "
            "part of the work. Use a run that succeeded."
        )
    counters: dict[str, int] = {}
    starts = {name: text.find(heading) for name, heading in _HEADINGS.items()}
    for match in _COUNTER.finditer(text):
        if match["label"]:
            name = _NAMES[match["label"]]
        else:
            name = f"{match['scheme']}_bytes_{match['way']}".upper()
        value = int(match["value"].replace(",", ""))
        if match.start() < starts.get(name, 0):
            continue
        if counters.setdefault(name, value) != value and name not in _HEADINGS:
            raise CodecbenchError(
                f"{source} gives {name} as both {counters[name]} and {value}, so it seems to hold "
                "several jobs. Keep the counters of one."
            )
    if not counters:
        return None
    return PastRun(
        counters,
        input_files=_logged(text, r"total input (?:files|paths) to process ?:"),
        map_tasks=_logged(text, "number of splits:"),
        wall_seconds=_wall(text),
    )


def _logged(text: str, words: str) -> int | None:
    found = re.findall(rf"{words} ?(\d{{1,9}})", text)
    return int(found[0]) if len(found) == 1 else None


def _wall(text: str) -> float | None:
    """From the log's own clock, which includes any wait in the queue."""
    moments = []
    for event in (r"running job: ", r"job \w{1,60} completed successfully"):
        stamps = re.findall(_STAMP + event, text)
        try:
            [(day, time)] = stamps
            moments.append(datetime.strptime(day.replace("/", "-") + time, "%y-%m-%d%H:%M:%S"))
        except ValueError:
            return None
    return (moments[1] - moments[0]).total_seconds() or None
