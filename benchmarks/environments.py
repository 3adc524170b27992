"""Python environments that differ only in a plug-in codec, for trying the regression gate."""

import site
import sysconfig
import venv
from pathlib import Path

PLUG_IN = '''
import time
import zlib

from codecbench.codecs.deflate import Deflate


class Padded(Deflate):
    """zlib, and then checksums that nobody needs, for a set share of the CPU time it took."""

    name, extension, hadoop_class, aliases = "padded", ".padded", "example.PaddedCodec", ()
    levels, default_level = (), None
    library = {library!r}

    def compress(self, data):
        start = time.thread_time()
        packed = zlib.compress(data, {level})
        end = start + (time.thread_time() - start) * (1 + {extra})
        while time.thread_time() < end:
            zlib.crc32(data[:2048])
        return packed
'''


def make_environment(folder: Path, extra=0, level=1, library="padded 1.0", more="") -> Path:
    """An environment with all of this one's packages, and the codec `padded`. Gives its python.

    An `extra` of 0.1 adds 10% to its work. `more` is source to append to its class.
    """
    venv.create(folder, symlinks=True)
    packages = Path(sysconfig.get_path("purelib", "venv", {"base": folder}))
    (packages / "parent.pth").write_text(
        "".join(f"import site; site.addsitedir({path!r})\n" for path in site.getsitepackages())
    )
    source = PLUG_IN.format(extra=extra, level=level, library=library) + more
    (packages / "padded.py").write_text(source)
    info = packages / "padded-1.0.dist-info"
    info.mkdir(exist_ok=True)
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: padded\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text("[codecbench.codecs]\npadded = padded:Padded\n")
    return folder / "bin" / "python"
