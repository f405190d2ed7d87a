"""Files of derived arrays. They only save time, so one that fails is no error."""

import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from sqlrecall.question.bags import Array


def write_arrays(path: Path, arrays: dict[str, Any]) -> None:
    """Readers see the old file or the new one, never a part."""
    with suppress(OSError), tempfile.TemporaryDirectory(dir=path.parent) as folder:
        draft = Path(folder, path.name)
        draft.touch(mode=0o600)
        np.savez(draft, **arrays)
        draft.replace(path)


def read_arrays(path: Path) -> dict[str, Array]:
    """Nothing if the file is missing or damaged, which the archive's checksums show."""
    try:
        with path.open("rb") as file, np.load(file, allow_pickle=False) as arrays:
            return dict(arrays)
    except Exception:  # NumPy and zipfile have a dozen ways to say so
        return {}
