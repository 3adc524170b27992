"""A past run of the user's job, from its counters, its history file and its settings."""

import os
import re
import warnings
from collections.abc import Iterable, Mapping
from pathlib import Path

from msgspec import structs

from codecbench.codecs import properties as keys
from codecbench.config import read_text
from codecbench.errors import CodecbenchError, CodecbenchWarning
from codecbench.outputs import StrPath
from codecbench.results.base import Stage
from codecbench.results.history import JobHistory
from codecbench.runtimes.hadoop.console import read_console
from codecbench.runtimes.hadoop.jhist import read_jhist
from codecbench.runtimes.hadoop.past_run import INPUT_FILES, PastRun, summarise
from codecbench.runtimes.settings import read_site_xml

_SWITCH, _NUMBER = r"(?i:true|false)", r"-?\d{1,19}(\.\d{1,19})?[kmgKMG]?"
# Nothing else is copied from a config, and these only if they have this shape: no secret does.
USED_SETTINGS = {
    **dict.fromkeys(keys.SWITCHES.values(), _SWITCH),
    **{f"{switch}.codec": r"([a-z]\w*\.)+\w+Codec" for switch in keys.SWITCHES.values()},
    "mapreduce.output.fileoutputformat.compress.type": "NONE|RECORD|BLOCK",
    keys.ZLIB_LEVEL: "[A-Z_]{3,19}",
    keys.LZ4_HIGH: _SWITCH,
    keys.BZIP2_LEVEL: _NUMBER,
    keys.ZSTD_LEVEL: _NUMBER,
    INPUT_FILES: r"[0-9]{1,9}",
    "dfs.blocksize": _NUMBER,
    "dfs.replication": _NUMBER,
    "mapreduce.input.fileinputformat.split.maxsize": _NUMBER,
    "mapreduce.input.fileinputformat.split.minsize": _NUMBER,
    "mapreduce.job.reduces": _NUMBER,
    "mapreduce.map.combine.minspills": _NUMBER,
    "mapreduce.map.sort.spill.percent": _NUMBER,
    "mapreduce.task.io.sort.factor": _NUMBER,
    "mapreduce.task.io.sort.mb": _NUMBER,
}
_SITE_FILE = re.compile(r"(core|hdfs|mapred)-site.*\.xml", re.IGNORECASE)
_JOB_CONF = re.compile(r"(.*_conf|job)\.xml", re.IGNORECASE)
_JOB_ID = re.compile(r"job_\d+_\d+")


def read_history(paths: StrPath | Iterable[StrPath]) -> JobHistory:
    """Read one job from any mix of pasted counters, a .jhist file, settings files and folders.

    Settings alone give a history that has only `codecs` and `settings`.
    """
    runs: dict[Path, PastRun] = {}
    confs: list[Path] = []
    for given in map(Path, [paths] if isinstance(paths, str | os.PathLike) else paths):
        found = False
        for path in _files_in(given):
            kind = _kind(path)
            if kind == "settings":
                confs.append(path)
            elif kind == "jhist":
                runs[path] = read_jhist(path)
                confs.extend(_conf_beside(path))
            elif run := read_console(read_text(path), str(path)):
                runs[path] = run
            else:
                continue
            found = True
        if not found:
            raise CodecbenchError(
                f"{given} holds no Hadoop counters, .jhist file or settings XML. Save the "
                "counters that the job prints when it ends, or for Spark add --target spark."
            )
    confs = sorted(dict.fromkeys(confs), key=lambda path: bool(_JOB_CONF.fullmatch(path.name)))
    _require_one_job([*runs, *confs])
    if len(runs) > 1 and len({run.counters.get("MAP_OUTPUT_RECORDS") for run in runs.values()}) > 1:
        raise CodecbenchError(f"{_listed(runs)} are different runs. Name one of them.")

    source = ", ".join(path.name for path in [*runs, *confs])
    settings, unread = _used(read_site_xml(*confs), source)
    codecs = _codecs(settings, unread, source)
    history = JobHistory(source=source, target="hadoop", codecs=codecs, settings=settings)
    if runs:
        fullest = max(runs.values(), key=lambda run: run.reduce_tasks is not None)
        history = summarise(fullest, source, codecs, settings)
    return _without_doubtful_codecs(history)


def _without_doubtful_codecs(history: JobHistory) -> JobHistory:
    """Settings that name no codec we know, or that the counters belie, must not reach the job."""
    doubtful = {switch for stage, switch in keys.SWITCHES.items() if stage not in history.codecs}
    kept = {k: v for k, v in history.settings.items() if k.removesuffix(".codec") not in doubtful}
    return structs.replace(history, settings=kept)


def _files_in(given: Path) -> list[Path]:
    if not given.is_dir():
        return [given]
    files = sorted(path for path in given.iterdir() if path.is_file() and path.name[0] != ".")
    wanted = [
        path
        for path in files
        if path.suffix.lower() in (".jhist", ".txt", ".log", ".out")
        or _SITE_FILE.fullmatch(path.name)
        or _JOB_CONF.fullmatch(path.name)
    ]
    _require_one_job(wanted)  # before a history server's whole folder is read
    return wanted


def _kind(path: Path) -> str:
    """By content. A pipe can be read only once, and is taken for pasted counters."""
    if not path.is_file():
        return "console"
    with path.open("rb") as file:
        head = file.read(4096).removeprefix(b"\xef\xbb\xbf").lstrip()
    if head.startswith(b"Avro-"):
        return "jhist"
    is_xml = head.startswith((b"<?xml", b"<!--", b"<configuration", b"<!DOCTYPE configuration"))
    return "settings" if is_xml or path.suffix.lower() == ".xml" else "console"


def _conf_beside(jhist: Path) -> list[Path]:
    job = _JOB_ID.match(jhist.name)
    return list(jhist.parent.glob(f"{job[0]}_conf.xml")) if job else []


def _require_one_job(paths: list[Path]) -> None:
    jobs = {job[0]: path for path in paths if (job := _JOB_ID.match(path.name))}
    if len(jobs) > 1:
        raise CodecbenchError(
            f"{_listed(jobs.values())} belong to {len(jobs)} different jobs. "
            "Name one job's .jhist file: its _conf.xml is found beside it."
        )


def _listed(paths: Iterable[Path]) -> str:
    names = [str(path) for path in paths]
    return ", ".join(names[:2]) + (" and others" if len(names) > 2 else "")


def _used(properties: Mapping[str, str], source: str) -> tuple[dict[str, str], set[str]]:
    """The settings that we use, and the names of those among them that cannot be read."""
    present = {key: properties[key].strip() for key in USED_SETTINGS if key in properties}
    unread = {key for key, value in present.items() if not re.fullmatch(USED_SETTINGS[key], value)}
    for key in sorted(unread):
        _warn(f"{source}: {key} is left out, since its value is a variable or is not valid.")
    return {key: value for key, value in present.items() if key not in unread}, unread


def _codecs(settings: dict[str, str], unread: set[str], source: str) -> dict[Stage, str]:
    codecs: dict[Stage, str] = {}
    for stage, switch in keys.SWITCHES.items():
        if switch not in settings:
            continue
        try:
            spec = keys.stage_codec(stage, settings)
        except CodecbenchError as error:
            _warn(f"{source}: the current {stage.replace('_', ' ')} codec is unknown. {error}")
            continue
        if not unread & keys.codec_properties(stage, spec).keys():
            codecs[stage] = spec
    return codecs


def _warn(message: str) -> None:
    warnings.warn(message, CodecbenchWarning, stacklevel=3)
