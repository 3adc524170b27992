"""Hadoop Streaming: a command for each task, with lines on its standard input and output."""

import os
import shlex
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, wait
from contextlib import closing, suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from codecbench_engine.context import Task
from codecbench_engine.errors import JobError
from codecbench_engine.jobs.processes import Child
from codecbench_engine.lines import field_of, is_present, lines_of
from codecbench_engine.records import BATCH_BYTES, Bytes, Records, frame, join, to_text, view

LINE_LIMIT = 2**28
_COUNTER, _STATUS = b"reporter:counter:", b"reporter:status:"
_SHELL_WORDS = {"|", "||", "&&", ";", ">", ">>", "<", "2>&1"}


@dataclass(frozen=True)
class Command:
    """Each line that it prints is a key, up to the `key_fields`th separator, and then a value."""

    text: str
    phase: str
    separator: bytes = b"\t"
    key_fields: int = 1

    def __post_init__(self) -> None:
        self.words()

    @property
    def name(self) -> str:
        """Without the arguments, which may hold secrets."""
        return f"the {self.phase} command ({self.words()[0]})"

    def words(self) -> list[str]:
        """As in Hadoop, quotes group words and no shell is involved."""
        try:
            words = shlex.split(self.text)
        except ValueError as error:
            raise JobError(f"The {self.phase} command cannot be read: {error}.") from None
        if not words:
            raise JobError(f"The {self.phase} command is empty.")
        if _SHELL_WORDS.intersection(shlex.split(self.text, posix=False)):
            raise JobError(
                f"The {self.phase} command needs a shell, which Hadoop Streaming does not use. "
                "Write it as: sh -c 'first | second'"
            )
        return words

    def map(self, buffers: Iterator[bytes], task: Task) -> Iterator[Records]:
        def plain(data: bytes) -> bytes | Bytes:
            with task.context.clock("map"):
                lines = lines_of(data)
                task.context.counters.add("MAP_INPUT_RECORDS", len(lines.cells))
                ready = data.endswith(b"\n") and b"\r" not in data
                return data if ready else join(lines.cells, newlines=True)[0]

        return self._run(map(plain, buffers), task)

    def reduce(self, batches: Iterator[Records], task: Task) -> Iterator[Records]:
        def printed(batch: Records) -> Bytes:
            with task.context.clock(self.phase):
                return to_text(batch)

        return self._run(map(printed, batches), task)

    def _run(self, inputs: Iterator[bytes | Bytes], task: Task) -> Iterator[Records]:
        crew, clock = task.context.crew, task.context.clock
        with closing(self._start(task)) as child, crew.on_stop(child.kill):
            feeding = crew.start(partial(_feed, child, inputs))
            listening = crew.start(partial(_listen, child, task))
            ending = crew.start(child.wait)
            try:
                for data in clock.timed(f"user_{self.phase}", _whole_lines(child)):
                    with clock(self.phase):
                        records = self._parse(data)
                    yield records
                clock.add_cpu(f"user_{self.phase}", ending.result())
                feeding.result()
            finally:
                child.kill()
                wait(list[Future[Any]]([feeding, listening, ending]))
        crew.check()
        if child.process.returncode:
            last_words = "".join(f"\n  {line}" for line in listening.result())
            raise JobError(f"{self.name} {child.fate}.{last_words}")

    def _start(self, task: Task) -> Child:
        task_id = f"local0_0001_{task.kind}_{task.number:06}"
        variables = {
            ("mapreduce_task_id", "mapred_tip_id"): f"task_{task_id}",
            ("mapreduce_task_attempt_id", "mapred_task_id"): f"attempt_{task_id}_0",
            ("mapreduce_task_ismap", "mapred_task_is_map"): str(task.kind == "m").lower(),
            ("mapreduce_task_partition", "mapred_task_partition"): str(task.number),
            ("mapreduce_job_reduces", "mapred_reduce_tasks"): str(task.context.settings.reducers),
            ("mapreduce_map_input_file", "map_input_file"): task.path,
        }
        environment = os.environ | {
            "PATH": f"{os.environ.get('PATH', os.defpath)}{os.pathsep}{os.getcwd()}",
            **{name: value for names, value in variables.items() if value for name in names},
        }
        try:
            return Child(self.words(), stderr=True, environment=environment)
        except OSError as error:
            raise JobError(
                f"{self.name} could not be started: {error.strerror}. "
                "A script needs a #! line that ends in LF, and chmod +x; or name its interpreter."
            ) from None

    def _parse(self, data: bytes) -> Records:
        lines = lines_of(data)
        starts, ends = lines.cells.T
        rest = field_of(lines, self.separator, self.key_fields + 1)
        divided, value_starts = is_present(rest), rest.cells[:, 0]
        keys = np.column_stack(
            [starts, np.where(divided, value_starts - len(self.separator), ends)]
        )
        values = np.column_stack([np.where(divided, value_starts, ends), ends])
        return frame(lines._replace(cells=keys), lines._replace(cells=values))


def _feed(child: Child, inputs: Iterable[bytes | Bytes]) -> None:
    """A command may stop reading, as `head` does. Its input is counted all the same."""
    try:
        for data in inputs:
            with suppress(BrokenPipeError):
                child.stdin.write(view(data))
    except BaseException:
        child.kill()
        raise
    finally:
        with suppress(BrokenPipeError):
            child.stdin.close()


def _whole_lines(child: Child) -> Iterator[bytes]:
    while data := child.stdout.read(BATCH_BYTES):
        rest = b"" if data.endswith(b"\n") else child.stdout.readline(LINE_LIMIT)
        if len(rest) == LINE_LIMIT:
            raise JobError(f"a command printed a line of over {LINE_LIMIT >> 20} MiB.")
        yield data + rest


def _listen(child: Child, task: Task) -> Iterable[str]:
    """Apply the counter lines on standard error, and return the last of the others."""
    assert child.process.stderr
    last: deque[str] = deque(maxlen=8)
    for line in iter(partial(child.process.stderr.readline, 2**12), b""):
        text = line.decode(errors="backslashreplace").strip()
        with suppress(ValueError):
            if line.startswith(_COUNTER):
                group, name, amount = text[len(_COUNTER) :].split(",")
                task.context.counters.add((group, name), int(amount))
                continue
        if not line.startswith(_STATUS):
            last.append(text)
    return last
