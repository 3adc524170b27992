"""python -m tests.fuzz TARGET FOLDER SECONDS: fuzz with atheris, keeping the corpus in FOLDER.

Time is CPU time, so a busy machine neither shortens a run nor passes for a hang. Each run adds its
seconds and executions to FOLDER/TARGET.runs. An input that crashes, hangs or takes too much memory
is left in FOLDER. Once that is fixed, move it to tests/fuzz/findings/TARGET/, where the everyday
tests replay it.
"""

import os
import signal
import sys
import time
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["codecbench", "codecbench_engine.ifile"]):
    import codecbench.codecs.bzip2_fast  # noqa: F401
    from tests.fuzz import targets

HANG_SECONDS = 10


class Hang(BaseException):
    """Not an Exception, which a parser might catch."""


def on_hang(*_):
    raise Hang


def run_one(data):
    global executions
    signal.setitimer(signal.ITIMER_PROF, HANG_SECONDS)
    try:
        targets.run(target, data)
    except BaseException:
        record()
        raise
    executions += 1
    if time.process_time() - start >= float(seconds):
        record()
        os._exit(0)


def record():
    with open(f"{corpus}.runs", "a") as runs:
        print(f"{time.process_time() - start:.0f} {executions}", file=runs)


target, folder, seconds = sys.argv[1:]
corpus = Path(folder, target)
corpus.mkdir(parents=True, exist_ok=True)
for number, seed in enumerate(targets.seeds(target)):
    (corpus / f"seed-{number}").write_bytes(seed)
signal.signal(signal.SIGPROF, on_hang)
start, executions = time.process_time(), 0
# libFuzzer's own limits go by the wall clock, so they only back up ours.
limits = ["-rss_limit_mb=1024", "-max_len=20000", "-timeout=3600", "-report_slow_units=3600"]
options = [*limits, f"-artifact_prefix={corpus}-", str(corpus)]
atheris.Setup([sys.argv[0], *options], run_one)
atheris.Fuzz()
