"""Long work goes on another thread, so that the caller's can show its progress and take Ctrl-C."""

import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import Any, Protocol, TypeVar

T = TypeVar("T")

_QUIET_SECONDS, _SECONDS_BETWEEN_LOOKS = 0.5, 0.1


class Caller:
    """The caller's thread, which draws from its iterators for the other threads. A database's cursor may allow no other to."""

    def __init__(self) -> None:
        self._requests: SimpleQueue[tuple[Iterator[Any], Future[Any]] | None] = SimpleQueue()
        self._has_left = False

    def draw(self, items: Iterator[T]) -> Iterator[T]:
        """For any other thread. No item may be None."""
        while True:
            answer: Future[T | None] = Future()
            self._requests.put((items, answer))
            while wait([answer], _SECONDS_BETWEEN_LOOKS).not_done:
                if self._has_left:
                    raise RuntimeError("it was cancelled")
            item = answer.result()
            if item is None:
                return
            yield item

    def serve(self, patience: float) -> None:
        request = None
        with suppress(Empty):
            request = self._requests.get(timeout=patience)
        if request is None:
            return
        items, answer = request
        try:
            answer.set_result(next(items, None))
        except Exception as error:
            answer.set_exception(error)

    def wake(self) -> None:
        self._requests.put(None)

    def leave(self) -> None:
        self._has_left = True


class NativeWork(Protocol):
    """These may be called from another thread while the work goes on."""

    def records(self) -> int: ...

    def cancel(self) -> None: ...


def wait_for(work: Callable[[Caller], T], run: NativeWork, total: int | None, progress: bool | None) -> T:
    if progress is None:
        progress = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
    next_look, line, caller = time.monotonic() + _QUIET_SECONDS, "", Caller()
    with ThreadPoolExecutor(1, "infuse") as pool:
        try:
            future = pool.submit(work, caller)
            future.add_done_callback(lambda _: caller.wake())
            while not future.done():
                caller.serve(_SECONDS_BETWEEN_LOOKS)
                if progress and time.monotonic() > next_look:
                    next_look = time.monotonic() + _SECONDS_BETWEEN_LOOKS
                    line = (f"{run.records() / total:4.0%}  " if total else "") + f"{run.records():,} records"
                    print(f"\r{line}", end="", file=sys.stderr, flush=True)
        except BaseException:
            run.cancel()
            raise
        finally:
            caller.leave()
            if line:
                print(f"\r{' ' * len(line)}\r", end="", file=sys.stderr, flush=True)
    return future.result()
