"""Marks functions for compilation, and loads their machine code from a cache.

Each package's kernels are compiled and loaded together. They may call its helpers and memory.py's.
"""

import ctypes
import hashlib
import os
import sys
import tempfile
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from pathlib import Path
from typing import Any, TypeVar, cast

Function = TypeVar("Function", bound=Callable[..., Any])

# In order of definition, so each helper comes after those that it calls.
HELPERS: list[Any] = []
KERNELS: dict[str, list[Any]] = {}  # by package

_DIGEST_BYTES = 32
_entry_points: dict[str, dict[str, Any]] = {}
_loading = threading.Lock()
_owners: list[object] = []  # of the executable memory


def helper(function: Function) -> Function:
    """A function that is compiled into the kernels that call it."""
    HELPERS.append(function)
    return function


def kernel(function: Function) -> Function:
    """A function that Python calls, and that runs as machine code without the GIL."""
    package, name = package_of(function), function.__name__
    KERNELS.setdefault(package, []).append(function)

    @wraps(function)
    def call(*arguments: int) -> Any:
        if package not in _entry_points:
            load(package)
        return _entry_points[package][name](*arguments)

    return cast(Function, call)


def package_of(function: Callable[..., Any]) -> str:
    return function.__module__.rpartition(".")[0]


def load(package: str = "codecbench_engine.kernels") -> None:
    """Make a package's kernels callable. The first run on a machine compiles them."""
    with _loading:
        if package in _entry_points:
            return
        import llvmlite
        import llvmlite.binding as llvm

        llvm.initialize_native_target()
        llvm.initialize_native_asmprinter()
        cpu, features = llvm.get_host_cpu_name(), llvm.get_host_cpu_features().flatten()
        machine = llvm.Target.from_default_triple().create_target_machine(
            cpu, features, opt=3, jit=True
        )
        target = f"{llvmlite.__version__} {machine.triple} {cpu} {features}"
        code = _machine_code(machine, package, target)
        linker = llvm.create_mcjit_compiler(llvm.parse_assembly(""), machine)
        linker.add_object_file(llvm.ObjectFileRef.from_data(code))
        linker.finalize_object()
        _owners.extend((linker, code))
        found = {}
        for function in KERNELS[package]:
            signature = ctypes.CFUNCTYPE(*[ctypes.c_int64] * (1 + function.__code__.co_argcount))
            found[function.__name__] = signature(linker.get_function_address(function.__name__))
        _entry_points[package] = found


def _machine_code(machine: Any, package: str, target: str) -> bytes:
    here = Path(__file__).parent
    paths = {*Path(sys.modules[package].__path__[0]).glob("*.py")}
    paths |= {here / "compiler.py", here / "memory.py"}
    sources = b"".join(path.read_bytes() for path in sorted(paths))
    name = f"kernels-{hashlib.sha256(sources + target.encode()).hexdigest()[:24]}.bin"
    folders = _cache_folders()
    for folder in folders:
        with suppress(OSError), open(folder / name, "rb") as file:
            digest, code = file.read(_DIGEST_BYTES), file.read()
            # This is code to run: take it only from ourselves, and only if it is whole.
            ours = os.fstat(file.fileno()).st_uid == os.getuid()
            if ours and hashlib.sha256(code).digest() == digest:
                return code

    from codecbench_engine.kernels.compiler import compile_kernels

    code = compile_kernels(machine, package)
    for folder in folders:
        with suppress(OSError):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            with tempfile.NamedTemporaryFile(dir=folder, delete=False) as draft:
                draft.write(hashlib.sha256(code).digest() + code)
            os.replace(draft.name, folder / name)
            break
    return code


def _cache_folders() -> list[Path]:
    """Never the package's own folder, which may be read-only. So may a service's home."""
    home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    return [Path(home, "codecbench"), Path(tempfile.gettempdir(), f"codecbench-{os.getuid()}")]
