"""Child processes that never outlive their job."""

import fcntl
import os
import signal
import subprocess
from collections.abc import Mapping, Sequence
from contextlib import suppress

PIPE_BYTES = 2**20


class Child:
    """A process in a group of its own, so that whatever it starts can be ended with it."""

    def __init__(
        self, command: Sequence[str], *, stderr: bool, environment: Mapping[str, str] | None = None
    ) -> None:
        pipe = subprocess.PIPE
        self.process = subprocess.Popen(
            command,
            stdin=pipe,
            stdout=pipe,
            stderr=pipe if stderr else None,
            env=environment,
            start_new_session=True,
        )
        assert self.process.stdin
        assert self.process.stdout
        self.stdin, self.stdout = self.process.stdin, self.process.stdout
        with suppress(AttributeError, OSError):  # Linux only: fewer wake-ups for each batch
            for end in (self.stdin, self.stdout):
                fcntl.fcntl(end, fcntl.F_SETPIPE_SZ, PIPE_BYTES)

    def kill(self) -> None:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self.process.pid, signal.SIGKILL)

    def wait(self) -> float:
        """Wait for it to end, and end what it left running. Returns its CPU seconds."""
        _, status, usage = os.wait4(self.process.pid, 0)
        self.process.returncode = os.waitstatus_to_exitcode(status)
        self.kill()
        return usage.ru_utime + usage.ru_stime

    def close(self) -> None:
        self.kill()
        self.process.wait()
        for end in (self.stdin, self.stdout, self.process.stderr):
            with suppress(OSError):
                if end:
                    end.close()

    @property
    def fate(self) -> str:
        code = self.process.returncode
        if code < 0:
            return f"was killed by signal {-code} ({signal.strsignal(-code)})"
        return f"exited with status {code}"
