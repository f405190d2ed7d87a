"""A query's time limit and its caller's cancel, and the ways to hold an engine to them."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

from sqlrecall.errors import CancelledError, DatabaseError, QueryError, QueryTimeoutError
from sqlrecall.waiting import POLL_SECONDS, T, wait_for


@dataclass
class Deadline:
    seconds: float
    cancel: threading.Event | None = None
    started: float = field(default_factory=time.monotonic)

    @property
    def milliseconds(self) -> int:
        """What is left, for an engine's own limit: never 0, which means none, and never early."""
        return max(int((self.started + self.seconds - time.monotonic()) * 1000), 0) + 10

    def passed(self) -> bool:
        is_cancelled = self.cancel is not None and self.cancel.is_set()
        return is_cancelled or time.monotonic() >= self.started + self.seconds

    def check(self) -> None:
        if not self.passed():
            return
        if self.cancel is not None and self.cancel.is_set():
            raise CancelledError("The query was cancelled.") from None
        raise QueryTimeoutError(
            f"The query ran past the time limit of {self.seconds:g} s and was cancelled."
        ) from None

    def run(self, work: Callable[[], T], *, may_hang: bool) -> T:
        """Whatever interrupted work did, even to end normally, is reported as the interruption.

        Work that may not heed an interrupt is done on another thread, and left behind.
        """
        self.check()
        try:
            outcome = wait_for(work, self.check, daemon=True) if may_hang else work()
        except KeyboardInterrupt:
            self.seconds = 0  # so that what is left behind stops when it can
            raise
        except (QueryError, DatabaseError):
            self.check()
            raise
        self.check()
        return outcome

    @contextmanager
    def enforced(self, interrupt: Callable[[], object]) -> Iterator[None]:
        """Call `interrupt` from another thread, again and again, once the deadline has passed."""
        done = threading.Event()

        def watch() -> None:
            while not done.wait(POLL_SECONDS):
                if self.passed():
                    with suppress(Exception):  # the query's own thread reports what went wrong
                        interrupt()

        watcher = threading.Thread(target=watch, daemon=True)
        watcher.start()
        try:
            yield
        finally:
            done.set()
            watcher.join()  # so that a late interrupt cannot hit the connection's next query
