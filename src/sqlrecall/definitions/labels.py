"""Labels: the words for a column's codes."""

import re
import unicodedata
from decimal import Decimal, InvalidOperation

from sqlrecall.definitions.typed import QUOTES, split_names, target_named
from sqlrecall.errors import InputError
from sqlrecall.sql.catalog import Catalog, Column
from sqlrecall.types import Note, Place

Code = str | int | float | bool
Labels = dict[Code, tuple[str, ...]]

_TRUTHS = dict.fromkeys(("true", "t", "yes", "y", "1"), True)
_TRUTHS |= dict.fromkeys(("false", "f", "no", "n", "0"), False)
_FORM = "Labels are written as code = label, such as: 30 = delivered, 已送达; 90 = cancelled."


def read_labels(note: Note, catalog: Catalog) -> tuple[Place, Labels]:
    target = target_named(note.subject, catalog)
    table = catalog.table(target.table)
    if not table or not target.column or not (column := table.column(target.column)):
        raise InputError(f"Labels belong to a table.column, and {target.table} is a table.")
    labels: Labels = {}
    for text, words in _entries(note.text):
        code = _code(text, column)
        if code in labels:
            raise InputError(f"The code {text} is given twice.")
        if not (names := split_names(words)):
            raise InputError(f"The code {text} has no label.")
        labels[code] = names
    if not labels:
        raise InputError(_FORM)
    return target.place, labels


def write_labels(labels: Labels) -> str:
    return "; ".join(f"{code} = {', '.join(names)}" for code, names in labels.items())


def _entries(text: str) -> list[tuple[str, str]]:
    """Each code with its labels. A comma comes before either a further label or a further code."""
    signs = r"=>|->|→|[=＝]" if re.search(r"->|[=＝→]", text) else "[:：]"
    entries: list[tuple[str, str]] = []
    for line in re.split(r"[;；\n]", text):
        for at, part in enumerate(filter(str.strip, re.split(r"[,，、]", line))):
            code, *words = re.split(signs, part, maxsplit=1)
            if words and code.strip():
                entries.append((code.strip(), words[0]))
            elif at and not words:
                entries[-1] = entries[-1][0], f"{entries[-1][1]},{part}"
            else:
                raise InputError(f"'{part.strip()}' has no code or no label. {_FORM}")
    return entries


def _code(text: str, column: Column) -> Code:
    text = text.strip(QUOTES)
    plain = unicodedata.normalize("NFKC", text).casefold()
    if column.kind == "boolean" and plain in _TRUTHS:
        return _TRUTHS[plain]
    if column.kind not in ("number", "boolean"):
        return text
    try:
        # MySQL's booleans are small integers.
        number = Decimal({"true": "1", "false": "0"}.get(plain, plain))
        if column.kind == "number" and abs(number.adjusted()) < 40:
            return int(number) if number == int(number) else float(number)
    except (InvalidOperation, ValueError, OverflowError):
        pass
    holds = "numbers" if column.kind == "number" else "true or false"
    raise InputError(f"The column {column.name} holds {holds}, so '{text}' is not a code of it.")
