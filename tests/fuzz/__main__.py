"""python -m tests.fuzz TARGET FOLDER SECONDS: fuzz with atheris, keeping the corpus in FOLDER.

An input that crashes, hangs or takes too much memory is left in FOLDER. Once that is fixed, move it
to tests/fuzz/findings/TARGET/, where the everyday tests replay it.
"""

import sys
from functools import partial
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["codecbench"]):
    from tests.fuzz import targets

target, folder, seconds = sys.argv[1:]
corpus = Path(folder, target)
corpus.mkdir(parents=True, exist_ok=True)
for number, seed in enumerate(targets.seeds(target)):
    (corpus / f"seed-{number}").write_bytes(seed)
limits = ["-timeout=10", "-rss_limit_mb=1024", "-max_len=20000", f"-max_total_time={seconds}"]
options = [*limits, f"-artifact_prefix={corpus}-", "-print_final_stats=1", str(corpus)]
atheris.Setup([sys.argv[0], *options], partial(targets.run, target))
atheris.Fuzz()
