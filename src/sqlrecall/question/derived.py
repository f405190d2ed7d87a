"""A cache for what is worked out from the catalog, the values, the notes or the examples."""

from collections.abc import Callable
from operator import is_
from threading import Lock
from typing import Any, Generic, TypeVar

T = TypeVar("T")


class Derived(Generic[T]):
    """A value that is built again only when one of the objects that it comes from is replaced."""

    def __init__(self, build: Callable[..., T]) -> None:
        self._build = build
        self._lock = Lock()  # threads that ask at once share one build
        self._last: tuple[tuple[Any, ...], T] | None = None

    def __call__(self, *sources: Any) -> T:
        with self._lock:
            if self._last is None or not all(map(is_, self._last[0], sources)):
                self._last = sources, self._build(*sources)
            return self._last[1]
