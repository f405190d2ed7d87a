"""Sets of features as arrays of their hashes, which need no vocabulary and are quick to save."""

from collections.abc import Iterable, Sequence
from typing import Any
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Bag = NDArray[np.uint32]


def key(text: str) -> int:
    return crc32(text.encode())


def bag(features: Iterable[str]) -> Bag:
    hashes = set(map(crc32, map(str.encode, features)))
    return np.fromiter(hashes, np.uint32, len(hashes))


def flatten(bags: Sequence[Bag]) -> tuple[Array, Bag]:
    """Every feature of every bag, and before that the number of the bag that each is from."""
    rows = np.repeat(np.arange(len(bags), dtype=np.int32), [len(one) for one in bags])
    return rows, np.concatenate([np.empty(0, np.uint32), *bags])


def positions(known: Array, wanted: Array) -> Array:
    """Where each of `wanted` is in the sorted array `known`, or -1."""
    if not len(known):
        return np.full(len(wanted), -1)
    at = known.searchsorted(wanted).clip(max=len(known) - 1)
    return np.where(known[at] == wanted, at, -1)


def pick(values: Array, at: Array, missing: float = 0) -> Array:
    """The values at some `positions`."""
    return np.append(values, missing)[at]
