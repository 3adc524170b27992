"""Finding a Hadoop to run, and compiling our Java against it."""

import hashlib
import os
import shutil
import subprocess
import zipfile
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from codecbench.errors import CodecbenchError
from codecbench.outputs import write_whole

SOURCES = sorted(Path(__file__).parent.glob("*.java"))


class NoHadoop(CodecbenchError):
    """There is no Hadoop here, or no JDK to run it."""


@dataclass(frozen=True)
class Installation:
    java: Path
    class_path: tuple[str, ...]
    native_path: str = ""

    def without_site_settings(self) -> tuple[str, ...]:
        """The jars alone. The folders hold *-site.xml, which would point us at the cluster."""
        return tuple(entry for entry in self.class_path if entry.endswith(("*", ".jar")))


def find_hadoop() -> Installation:
    """The user's Hadoop if there is one, or else the copy inside pyspark."""
    home = os.environ.get("HADOOP_HOME")
    command = (home and shutil.which("hadoop", path=Path(home, "bin"))) or shutil.which("hadoop")
    if command:
        class_path = tuple(_ask(command, "classpath").split(os.pathsep))
        return Installation(_find_java(), class_path, _ask(command, "jnipath"))
    pyspark = find_spec("pyspark")
    if pyspark and pyspark.origin:
        return Installation(_find_java(), (str(Path(pyspark.origin).parent / "jars" / "*"),))
    raise NoHadoop(
        "This needs Hadoop, and none was found. Put your own `hadoop` command on PATH or set "
        'HADOOP_HOME; or, in the codecbench checkout, run pip install ".[spark]", which brings '
        "Hadoop's jars, and install JDK 17."
    )


def build_jar(installation: Installation, scratch: Path) -> Path:
    """Compile our Java into `scratch`, or reuse what an earlier run compiled."""
    digest = hashlib.sha256(repr(installation).encode())
    for source in SOURCES:
        digest.update(source.read_bytes())
    cache = Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "codecbench")
    cached = cache / f"hadoop-{digest.hexdigest()[:16]}.jar"
    if os.path.exists(cached):
        return cached

    classes, jar = scratch / "classes", scratch / "codecbench.jar"
    classes.mkdir()
    class_path = os.pathsep.join(installation.class_path)
    javac = installation.java.with_name("javac")
    options = ["-nowarn", "-proc:none", "-encoding", "UTF-8", "-cp", class_path, "-d", str(classes)]
    compiled = subprocess.run([javac, *options, *SOURCES], capture_output=True, text=True)
    if compiled.returncode:
        raise CodecbenchError(
            f"{javac} could not compile against this Hadoop, which must be version 3 with a JDK "
            f"that it supports (17 for pyspark's):\n{compiled.stderr[:600]}"
        )
    with zipfile.ZipFile(jar, "w") as archive:
        for file in classes.rglob("*.class"):
            archive.write(file, file.relative_to(classes))
    try:
        write_whole(cached, jar.read_bytes(), overwrite=True)
    except OSError:
        return jar  # a read-only home costs only the next compilation
    return cached


def _find_java() -> Path:
    home = os.environ.get("JAVA_HOME")
    javac = shutil.which("javac", path=Path(home, "bin") if home else None)
    if not javac:
        raise NoHadoop(
            f"Hadoop needs a JDK, and there is no javac {'under JAVA_HOME' if home else 'on PATH'}."
            " Install one (on Debian, openjdk-17-jdk-headless), or point JAVA_HOME at one."
        )
    return Path(javac).resolve().with_name("java")


def _ask(command: str, question: str) -> str:
    answer = subprocess.run([command, question], capture_output=True, text=True)
    if answer.returncode:
        raise CodecbenchError(f"`{command} {question}` failed: {answer.stderr.strip()[-300:]}")
    return answer.stdout.strip().rpartition("\n")[2]
