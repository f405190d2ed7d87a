"""Checks on what a caller passes, so that a slip raises our error and not one of Python's."""

import os
from pathlib import Path
from typing import Any, get_args

from sqlrecall.errors import InputError


def as_storable_text(text: object, what: str) -> str:
    """The text, if every kind of library can hold it."""
    if not isinstance(text, str):
        raise InputError(f"The {what} must be text, not {type(text).__name__}.")
    if "\0" in text or text.encode(errors="ignore").decode() != text:
        raise InputError(f"The {what} holds a NUL character or broken Unicode.")
    return text


def as_path(path: object) -> Path:
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"A file is given by its path, not as {type(path).__name__}.")
    if "\0" in (name := os.fsdecode(path)):
        raise InputError("A path cannot hold a NUL character.")
    return Path(name)


def check_optional_text(**arguments: object) -> None:
    for name, value in arguments.items():
        if not isinstance(value, str | None):
            raise InputError(f"The {name} must be text, not {type(value).__name__}.")


def check_choice(value: object, choices: Any, what: str) -> None:
    """`choices` is a Literal."""
    if value not in get_args(choices):
        raise InputError(f"{what} must be one of: {', '.join(get_args(choices))}.")
