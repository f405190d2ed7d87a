"""What differs between dialects, in one place. Code asks for a trait, never for a name."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Traits:
    # What the engine does to a name without quotes. None: it compares names in any case.
    folds_names: Literal["lower", "upper"] | None = None
    # Whether a name without quotes must be ASCII.
    ascii_names: bool = False
    # Whether 7 / 2 is 3.
    divides_integers: bool = False
    # Whether dates have types of their own. Without them a date is text, and compares as text.
    typed_dates: bool = True
    # Whether "text" is a string wherever no column has that name.
    quoted_strings: bool = False
    # Whether the type TIMESTAMP is an instant, which each session sees in its own zone.
    zoned_timestamps: bool = False
    # Whether a quotient of exact numbers keeps only a few more decimals than they have.
    rounds_quotients: bool = False


_TRAITS = {
    "sqlite": Traits(divides_integers=True, typed_dates=False, quoted_strings=True),
    "postgres": Traits(folds_names="lower", divides_integers=True),
    "mysql": Traits(zoned_timestamps=True, rounds_quotients=True),
    "duckdb": Traits(),
    "trino": Traits(ascii_names=True, divides_integers=True, rounds_quotients=True),
    "tsql": Traits(divides_integers=True),
    "redshift": Traits(divides_integers=True),
}


def traits_of(dialect: str) -> Traits:
    return _TRAITS.get(dialect, Traits())
