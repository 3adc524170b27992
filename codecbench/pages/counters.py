"""A run's counters in Hadoop's own layout, and its phases."""

from codecbench_engine.accounts import COUNTERS

from codecbench.render import document as doc
from codecbench.render.cells import visible
from codecbench.results.experiment import JobRun
from codecbench.units import format_duration

PHASE_TITLES = {
    "read": "Read input",
    "user_map": "Your mapper",
    "map": "Map",
    "sort": "Partition and sort",
    "user_combine": "Your combiner",
    "combine": "Combine",
    "compress": "Compress map output",
    "spill": "Write spills",
    "fetch": "Read spills",
    "decompress": "Decompress map output",
    "merge": "Merge",
    "user_reduce": "Your reducer",
    "reduce": "Reduce",
    "output_compress": "Compress output",
    "write": "Write output",
    "disk_wait": "Wait for the disk",
    "network_wait": "Wait for the network",
}
_DISK = {
    "FILE_BYTES_READ": "FILE: Number of bytes read",
    "FILE_BYTES_WRITTEN": "FILE: Number of bytes written",
}


def counter_groups(run: JobRun) -> list[tuple[str, dict[str, int]]]:
    """The counters under the headings and names that Hadoop prints."""
    framework = {title: run.counters[key] for key, title in COUNTERS.items() if key in run.counters}
    disk = {title: run.counters[key] for key, title in _DISK.items()}
    return [
        ("File System Counters", disk),
        ("Map-Reduce Framework", framework | {"CPU time spent (ms)": round(run.cpu_seconds * 1e3)}),
        *run.job_counters.items(),
        ("File Input Format Counters ", {"Bytes Read": run.counters["BYTES_READ"]}),
        ("File Output Format Counters ", {"Bytes Written": run.counters["BYTES_WRITTEN"]}),
    ]


def hadoop_layout(run: JobRun) -> str:
    """As a Hadoop job ends, so that whatever reads that can read this."""
    tasks = {"Launched map tasks": run.map_tasks, "Launched reduce tasks": run.reduce_tasks}
    groups = counter_groups(run)
    groups.insert(1, ("Job Counters ", {title: n for title, n in tasks.items() if n}))
    lines = [f"Counters: {sum(len(counters) for _, counters in groups)}"]
    for group, counters in groups:
        lines.append(f"\t{visible(group)}")
        lines += (f"\t\t{visible(name)}={value}" for name, value in counters.items())
    return "\n".join(lines)


def phases(run: JobRun) -> doc.Document:
    rows = [
        (title, run.phases[name].seconds * 1e3, run.phases[name].cpu_seconds * 1e3)
        for name, title in PHASE_TITLES.items()
        if name in run.phases
    ]
    stages = f"mapping {format_duration(run.map_seconds)}"
    stages += f", reducing {format_duration(run.reduce_seconds)}" if run.reduce_tasks else ""
    table = doc.Table(
        ["Phase", doc.number("Time", "ms", ",.0f"), doc.number("CPU", "ms", ",.0f")],
        rows,
        caption="Summed over the threads.",
    )
    done = doc.Paragraph(f"Finished in {format_duration(run.wall_seconds)}: {stages}.")
    return doc.Document("", [table, done])
