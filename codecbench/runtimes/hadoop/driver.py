"""One warm JVM that does what real Hadoop does with a file or a job."""

import json
import os
import subprocess
import tempfile
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Self

from codecbench.errors import CodecbenchError
from codecbench.outputs import StrPath
from codecbench.runtimes.hadoop.installation import build_jar, find_hadoop

Properties = Mapping[str, object] | None

_JVM_OPTIONS = (
    "-XX:+IgnoreUnrecognizedVMOptions",
    "-XX:+UseParallelGC",
    "-XX:-UsePerfData",
    "-XX:-UseDynamicNumberOfCompilerThreads",  # so that their CPU time can be left out
)
_AIRCOMPRESSOR = {
    "com.hadoop.compression.lzo.LzoCodec": "io.airlift.compress.lzo.LzoCodec",
    "com.hadoop.compression.lzo.LzopCodec": "io.airlift.compress.lzo.LzopCodec",
}


class HadoopError(CodecbenchError):
    """Hadoop refused a file or failed a job. The message is its own."""


class HadoopSplit(NamedTuple):
    start: int
    length: int
    records: int
    file: str


@dataclass(frozen=True)
class JobRun:
    wall_seconds: float
    cpu_seconds: float  # the JVM's, less its compilers'; on a cluster, the tasks'
    counters: dict[str, int]  # Hadoop's by name, the job's own as GROUP.NAME


class Hadoop:
    """A context manager around the JVM. It answers one request at a time.

    Jobs use the local runner and the local file system, and read no *-site.xml, unless `cluster`
    is true. A codec is a class name or one of Hadoop's aliases, such as `gzip` or `lzop`.
    """

    def __init__(self, *, cluster: bool = False, heap_mb: int = 2048) -> None:
        self.cluster, self._heap_mb = cluster, heap_mb
        self._stand_ins: dict[str, str] = {}

    def __enter__(self) -> Self:
        installation = find_hadoop()
        with ExitStack() as stack:
            scratch = stack.enter_context(tempfile.TemporaryDirectory(prefix="codecbench-hadoop-"))
            self.scratch = Path(scratch)
            jars = installation.class_path if self.cluster else installation.without_site_settings()
            class_path = os.pathsep.join([str(build_jar(installation, self.scratch)), *jars])
            native = installation.native_path
            self._log = self.scratch / "jvm.log"
            self._jvm = subprocess.Popen(
                [
                    installation.java,
                    f"-Xmx{self._heap_mb}m",
                    f"-Xms{self._heap_mb}m",  # a heap that shrinks and grows adds noise
                    *_JVM_OPTIONS,
                    f"-Djava.io.tmpdir={scratch}",
                    *([f"-Djava.library.path={native}"] if native else []),
                    *("-cp", class_path, "codecbench.Driver"),
                    "cluster" if self.cluster else "local",
                ],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=stack.enter_context(self._log.open("ab")),
                cwd=scratch,
                env=os.environ | {"LC_ALL": "C.UTF-8"},  # Java spells paths as the locale does
                start_new_session=True,  # Ctrl-C reaches it through us, in good order
            )
            stack.callback(self._stop)
            about = self.ask("about")
            self.version: str = about["version"]
            self.codecs: list[str] = about["codecs"]  # the classes that work here
            self._stand_ins = {
                wanted: stand_in
                for wanted, stand_in in _AIRCOMPRESSOR.items()
                if wanted not in self.codecs and stand_in in self.codecs
            }
            self._cleanup = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()

    def can_run(self, codec_class: str) -> bool:
        """Whether the class, or a stand-in for it, works here. Zstandard needs libhadoop."""
        return codec_class in self.codecs or codec_class in self._stand_ins

    def label(self, properties: Properties = None) -> str:
        """The runtime's name and version, and any stand-in that these properties would use."""
        values = ",".join(map(str, (properties or {}).values()))
        stands_in = any(wanted in values for wanted in self._stand_ins)
        return f"Hadoop {self.version}" + (", aircompressor for hadoop-lzo" if stands_in else "")

    def compress(
        self, codec: str, source: StrPath, target: StrPath, properties: Properties = None
    ) -> None:
        """Write as Hadoop copies: `io.file.buffer.size` bytes at a time."""
        self.ask("compress", codec, Path(source), Path(target), properties=properties)

    def decompress(self, source: StrPath, target: StrPath, properties: Properties = None) -> None:
        """Read with the codec that Hadoop picks from the suffix."""
        self.ask("decompress", Path(source), Path(target), properties=properties)

    def lines(
        self, source: StrPath, split_size: int, properties: Properties = None
    ) -> list[HadoopSplit]:
        """TextInputFormat's splits of a file or folder, with the records that each yields."""
        rows = self.ask("lines", Path(source), split_size, properties=properties)
        return [HadoopSplit(*row) for row in rows]

    def seq_write(
        self, kind: str, codec: str, source: StrPath, target: StrPath, properties: Properties = None
    ) -> None:
        """Write (line number, line) as a SequenceFile of `kind` NONE, RECORD or BLOCK."""
        self.ask("seq_write", kind, codec, Path(source), Path(target), properties=properties)

    def seq_read(self, source: StrPath, properties: Properties = None) -> bytes:
        """A SequenceFile as key TAB value lines."""
        text = self.scratch / "records.txt"
        self.ask("seq_read", Path(source), text, properties=properties)
        return text.read_bytes()

    def job(
        self,
        name: str,
        source: StrPath,
        output: StrPath,
        properties: Properties = None,
        **options: object,
    ) -> JobRun:
        """Run the twin of a built-in job. `options` are its own, such as `combiner=True`."""
        own = {
            f"codecbench.{key}": _hex(str(value)) if key in ("delimiter", "pattern") else value
            for key, value in options.items()
            if value is not None
        }
        settings = {**(properties or {}), **own}
        return JobRun(**self.ask("job", name, Path(source), Path(output), properties=settings))

    def ask(self, verb: str, *arguments: object, properties: Properties = None) -> Any:
        """Send one request to Driver.java and wait for its answer."""
        words = [verb, len(arguments), *arguments]
        for pair in (properties or {}).items():
            words.extend(pair)
        assert self._jvm.stdin and self._jvm.stdout
        os.truncate(self._log, 0)
        with suppress(BrokenPipeError):
            self._jvm.stdin.write(b" ".join(map(self._encode, words)) + b"\n")
            self._jvm.stdin.flush()
        while line := self._jvm.stdout.readline():
            if line.startswith(b'{"'):  # the JVM itself may print warnings here
                reply = json.loads(line)
                if "error" in reply:
                    raise HadoopError(f"Hadoop: {reply['error']}{self._logged_cause()}")
                return reply["result"]
        raise HadoopError(f"Hadoop's JVM stopped: {self._log.read_text(errors='replace')[-600:]}")

    def _encode(self, word: object) -> bytes:
        if isinstance(word, Path):
            word = word.absolute()
        text = str(word).lower() if isinstance(word, bool) else str(word)
        return _hex(self._stand_ins.get(text, text)).encode()

    def _logged_cause(self) -> str:
        """The local runner tells only its log why a task failed."""
        lines = self._log.read_text(errors="replace").splitlines()
        causes = [line for line in lines if line.startswith(("Caused by: ", "java."))]
        return f" ({causes[-1].removeprefix('Caused by: ')})" if causes else ""

    def _stop(self) -> None:
        # On a cluster, SIGTERM lets the JVM kill its job and remove the files that it staged.
        self._jvm.terminate() if self.cluster else self._jvm.kill()
        try:
            self._jvm.communicate(timeout=30)
        except subprocess.TimeoutExpired:
            self._jvm.kill()
            self._jvm.communicate()


def _hex(text: str) -> str:
    """Any text as one word, which passes through a pipe or job.xml unchanged."""
    return text.encode(errors="surrogateescape").hex()
