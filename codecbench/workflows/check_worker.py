"""The process that measures one side of a paired check, and the handle on it.

The two may be different releases of codecbench, so what passes between them is versioned: a
line of JSON each way, after a greeting.
"""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import IO, Any, NamedTuple

import msgspec

from codecbench.benchmarking.meter import Meter
from codecbench.benchmarking.subjects import Data
from codecbench.benchmarking.timing import Clocks
from codecbench.errors import CodecbenchError
from codecbench.results.base import Machine, this_machine
from codecbench.results.bench import Case, Facts, Round
from codecbench.version import VERSION
from codecbench.workflows.bench_cases import subject_for

PROTOCOL = 1


class Greeting(msgspec.Struct):
    protocol: int
    codecbench_version: str
    machine: Machine


class Request(msgspec.Struct):
    case: Case
    data_path: str
    first_pass: bool
    core: int | None = None


class Worker:
    def __init__(self, python: str, process: "subprocess.Popen[bytes]", errors: IO[bytes]) -> None:
        self._python, self._process, self._errors = python, process, errors

    def greeting(self) -> Greeting:
        advice = "Name the python of an environment that has codecbench installed."
        greeting: Greeting = self._reply(Greeting, "did not start codecbench", advice)
        if greeting.protocol != PROTOCOL:
            raise self._mismatch()
        return greeting

    def ask(self, request: Request, answer: Any) -> Any:
        assert self._process.stdin
        with suppress(BrokenPipeError):  # the missing reply says more
            self._process.stdin.write(msgspec.json.encode(request) + b"\n")
            self._process.stdin.flush()
        advice = "Run `codecbench bench` there to see why."
        return self._reply(answer, f"died while measuring {request.case.name}", advice)

    def _reply(self, kind: Any, problem: str, advice: str) -> Any:
        assert self._process.stdout
        for line in self._process.stdout:
            if line.startswith((b"{", b'"')):  # a wrapper script may print a banner first
                try:
                    return msgspec.json.decode(line, type=kind)
                except msgspec.DecodeError:
                    raise self._mismatch() from None
        status = self._process.wait()
        self._errors.seek(0)
        said = self._errors.read().decode(errors="replace").strip().rpartition("\n")[2]
        raise CodecbenchError(f"{self._python} {problem} ({said or f'status {status}'}). {advice}")

    def _mismatch(self) -> CodecbenchError:
        return CodecbenchError(
            f"{self._python} has a codecbench that cannot be paired with {VERSION}. "
            "Install the same release in both."
        )


class RemoteProbe(NamedTuple):
    """A Probe in a worker."""

    worker: Worker
    case: Case
    data_path: str
    core: int | None

    def first_pass(self) -> Facts:
        facts: Facts = self.worker.ask(Request(self.case, self.data_path, True), Facts)
        return facts

    def sample(self) -> Round | str:
        request = Request(self.case, self.data_path, False, self.core)
        sample: Round | str = self.worker.ask(request, Round | str)
        return sample


@contextmanager
def start_worker(python: str | None, scratch: str) -> Iterator[Worker]:
    """A worker in another environment, or with None in this one. Its files go in `scratch`."""
    # Neither the working directory (-P) nor our PYTHONPATH may lend the baseline the current code.
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    if python is None:
        environment["PYTHONPATH"] = os.pathsep.join(map(os.path.abspath, sys.path))
    python = python or sys.executable
    pipe = subprocess.PIPE
    with tempfile.TemporaryFile() as errors:
        process = subprocess.Popen(
            [python, "-P", "-m", __name__],
            env=environment | {"TMPDIR": scratch},
            stdin=pipe,
            stdout=pipe,
            stderr=errors,
        )
        try:
            yield Worker(python, process, errors)
        finally:
            process.kill()
            with suppress(BrokenPipeError), process:
                pass  # closes the pipes and reaps it


def serve() -> None:
    replies = os.fdopen(os.dup(1), "wb", buffering=0)
    os.dup2(2, 1)  # whatever a codec prints stays out of the replies
    replies.write(b"\n" + msgspec.json.encode(Greeting(PROTOCOL, VERSION, this_machine())) + b"\n")
    meters: dict[str, Meter] = {}
    for line in sys.stdin.buffer:
        request = msgspec.json.decode(line, type=Request)
        reply: object
        if request.first_pass:
            reply = _first_pass(request, meters)
        else:
            with _on_core(request.core):
                reply = meters[request.case.name].sample()
        replies.write(msgspec.json.encode(reply) + b"\n")


def _first_pass(request: Request, meters: dict[str, Meter]) -> Facts:
    data = _read_data(request.data_path)
    try:
        subject = subject_for(request.case, data)
    except CodecbenchError as error:  # this environment lacks the codec
        return Facts(failure=str(error))
    meter = meters[request.case.name] = Meter(subject, data.sha256, Clocks(), reference=False)
    return meter.first_pass()


@cache
def _read_data(path: str) -> Data:
    return msgspec.msgpack.decode(Path(path).read_bytes(), type=Data)


@contextmanager
def _on_core(core: int | None) -> Iterator[None]:
    """The cores of a shared machine are not equally fast, so both sides of a pair use one."""
    if core is None:
        yield
        return
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {core})
    yield
    os.sched_setaffinity(0, allowed)


if __name__ == "__main__":
    serve()
