"""The threads of one job.

Tasks get a core each. When there are fewer tasks than cores, as with one split or one reducer, the
steps inside a task spread over the idle ones. Results come in order either way, so what a job
writes never depends on its threads.
"""

import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from itertools import pairwise
from typing import Any, TypeVar

from codecbench_engine.errors import Cancelled

Item = TypeVar("Item")
Result = TypeVar("Result")

_END: Any = object()


class Crew:
    def __init__(self, cores: int) -> None:
        self.cores = cores
        # Steps wait for one another, so none may queue for a thread. Threads start on demand.
        self._pool = ThreadPoolExecutor(4096, "codecbench-engine")
        self._lock = threading.Lock()
        self._busy = 1
        self._stopped = threading.Event()
        self._interrupters: list[Callable[[], None]] = []

    def __enter__(self) -> "Crew":
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()
        self._pool.shutdown()

    @property
    def has_idle_core(self) -> bool:
        return self._busy < self.cores

    def stop(self) -> None:
        """Make every task end soon, with Cancelled."""
        with self._lock:
            self._stopped.set()
            for interrupt in self._interrupters:
                interrupt()

    def check(self) -> None:
        if self._stopped.is_set():
            raise Cancelled

    def sleep(self, seconds: float) -> None:
        self._stopped.wait(seconds)
        self.check()

    @contextmanager
    def on_stop(self, interrupt: Callable[[], None]) -> Iterator[None]:
        """Within the block, `stop` also calls `interrupt`: for waits that cannot `check`."""
        with self._lock:
            self.check()
            self._interrupters.append(interrupt)
        try:
            yield
        finally:
            with self._lock:
                self._interrupters.remove(interrupt)

    def start(self, function: Callable[[], Result]) -> Future[Result]:
        """Run something that mostly waits."""
        return self._pool.submit(function)

    def shares(self, count: int) -> list[range]:
        """`range(count)` in one stretch for each core."""
        cuts = [count * core // self.cores for core in range(self.cores + 1)]
        return [range(low, high) for low, high in pairwise(cuts) if low < high]

    def each(self, task: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
        """Run tasks on this core and the idle ones. The first failure stops the whole crew."""
        results: dict[int, Result] = {}
        failures: list[BaseException] = []
        todo = deque(enumerate(items))

        def work() -> None:
            try:
                while (entry := self._take(todo)) is not None:
                    self.check()
                    results[entry[0]] = task(entry[1])
            except BaseException as failure:
                failures.append(failure)
                self.stop()
            finally:
                self._occupy(-1)

        helpers = max(0, min(len(items) - 1, self.cores - self._busy))
        self._occupy(helpers)
        others = [self._pool.submit(work) for _ in range(helpers)]
        work()
        wait(others)
        self._occupy(1)
        if failures:
            raise min(failures, key=lambda failure: isinstance(failure, Cancelled))
        return [results[index] for index in range(len(items))]

    def map(self, step: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        """Like `map`, working a few items ahead while a core is idle."""
        running: deque[Future[Result]] = deque()
        try:
            source = iter(items)
            item = next(source, _END)
            while item is not _END:
                self.check()
                # A lone item is not worth a hand-over, and thousands of segments are just that.
                following = next(source, _END)
                if self.has_idle_core and (running or following is not _END):
                    running.append(self._pool.submit(step, item))
                    if len(running) > self.cores:
                        yield running.popleft().result()
                else:
                    while running:
                        yield running.popleft().result()
                    yield step(item)
                item = following
            while running:
                yield running.popleft().result()
        finally:
            if running:
                wait(running)

    def ahead(self, items: Iterable[Item]) -> Generator[Item, None, None]:
        """The same items, the next being made while this one is used if a core is idle."""
        source = iter(items)
        item = next(source, _END)
        while item is not _END:
            self.check()
            if not self.has_idle_core:
                yield item
                item = next(source, _END)
                continue
            following = self._pool.submit(next, source, _END)
            yield item
            item = following.result()

    def _take(self, todo: deque[Item]) -> Item | None:
        with self._lock:
            return todo.popleft() if todo else None

    def _occupy(self, cores: int) -> None:
        with self._lock:
            self._busy += cores
