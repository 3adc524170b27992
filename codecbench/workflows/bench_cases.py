"""The work behind each kind of case."""

import hashlib
import shutil
import tempfile
import weakref
from collections.abc import Callable
from pathlib import Path

from codecbench.benchmarking.subjects import Data, RoundTrip, Subject
from codecbench.codecs import get_codec
from codecbench.errors import CodecbenchError
from codecbench.results.bench import Case, Job


def subject_for(case: Case, data: Data) -> Subject:
    return Shuffle(case.job, case.codec, data) if case.job else RoundTrip(case, data)


class Shuffle:
    """A job on the local engine. Its round trip is to give the output that no codec gives."""

    splitting = ""

    def __init__(self, job: Job, codec: str, data: Data) -> None:
        self.library = get_codec(codec, "cluster").library
        self._job, self._codec, self._runs = job, codec, 0
        folder = Path(tempfile.mkdtemp(prefix="codecbench-"))
        weakref.finalize(self, shutil.rmtree, folder, ignore_errors=True)
        self._input, self._outputs = folder / "input", folder / "outputs"
        self._input.mkdir()
        for number, stream in enumerate(data.streams):
            (self._input / f"part-{number:05}").write_bytes(stream)
        self._run("none")
        self._raw_bytes, self._expected = self._shuffled_bytes, self._take_output()

    @property
    def phases(self) -> dict[str, Callable[[], None]]:
        return {"job": lambda: self._run(self._codec)}

    def verify(self) -> tuple[int, int]:
        if self._take_output() != self._expected:
            raise CodecbenchError(f"{self._job.name} gave other output under {self._codec}.")
        return self._raw_bytes, self._shuffled_bytes

    def _run(self, codec: str) -> None:
        from codecbench.workflows.shuffle import shuffle

        self._runs += 1
        job, output = self._job, self._outputs / str(self._runs)
        run = shuffle(
            job.name,
            self._input,
            output,
            map_codec=codec,
            settings=job.settings,
            combiner=job.combiner,
        )
        self._shuffled_bytes = run.counters["MAP_OUTPUT_MATERIALIZED_BYTES"]

    def _take_output(self) -> list[bytes]:
        """The digests of the last run's part files."""
        parts = sorted((self._outputs / str(self._runs)).glob("part-*"))
        digests = [hashlib.sha256(part.read_bytes()).digest() for part in parts]
        shutil.rmtree(self._outputs)
        return digests
