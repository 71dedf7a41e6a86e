"""Long work goes on another thread, so that this one can show its progress and take Ctrl-C."""

import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from typing import TypeVar

from . import _native

T = TypeVar("T")

_QUIET_SECONDS, _SECONDS_BETWEEN_LOOKS = 0.5, 0.1


def wait_for(work: Callable[[], T], run: _native.Run, total: int | None, progress: bool | None) -> T:
    if progress is None:
        progress = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
    start, line = time.monotonic(), ""
    with ThreadPoolExecutor(1, "infuse") as pool:
        try:
            future = pool.submit(work)
            while wait([future], _SECONDS_BETWEEN_LOOKS).not_done:
                if progress and time.monotonic() - start > _QUIET_SECONDS:
                    line = (f"{run.records() / total:4.0%}  " if total else "") + f"{run.records():,} records"
                    print(f"\r{line}", end="", file=sys.stderr, flush=True)
        except BaseException:
            run.cancel()
            raise
        finally:
            if line:
                print(f"\r{' ' * len(line)}\r", end="", file=sys.stderr, flush=True)
    return future.result()
