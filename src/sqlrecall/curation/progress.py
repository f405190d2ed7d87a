"""Tells a caller how far a long job has come."""

from collections.abc import Callable, Collection, Iterator
from typing import TypeVar

from sqlrecall.errors import InputError

T = TypeVar("T")
Progress = Callable[[int, int], None]  # called with how many are done, and of how many


def tracked(items: Collection[T], on_progress: Progress | None) -> Iterator[T]:
    """The items. Each is reported as done when the loop comes back for the next."""
    if on_progress is not None and not callable(on_progress):
        raise InputError("on_progress must be a function of how many are done, and of how many.")
    for done, item in enumerate(items, 1):
        yield item
        if on_progress:
            on_progress(done, len(items))
