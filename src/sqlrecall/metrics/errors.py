"""Why a request has no exact answer. Where asking back would help, the error holds the choices."""

from collections.abc import Sequence

from sqlrecall.definitions import Filter
from sqlrecall.errors import InputError
from sqlrecall.metrics.request import Field
from sqlrecall.sql.joins import JoinPath


class MetricError(InputError):
    """A request cannot be built exactly."""


class AmbiguousJoinError(MetricError):
    """A table is reached in several ways. Each of `paths` can be given as `via`."""

    def __init__(self, table: str, paths: Sequence[JoinPath]) -> None:
        ways = (", then ".join(f"{k.table}.{'+'.join(k.columns)}" for k in p) for p in paths)
        super().__init__(f"The table {table} is reached by {', or by '.join(ways)}.")
        self.table, self.paths = table, tuple(paths)


class UnsafeJoinError(MetricError):
    """No join reaches a table, or none that is proven to leave each row counted once."""

    def __init__(self, table: str, message: str) -> None:
        super().__init__(message)
        self.table = table


class AmbiguousTimeError(MetricError):
    """A table has several time columns. Each of `fields` can be given as `time`."""

    def __init__(self, fields: Sequence[Field]) -> None:
        names = " or ".join(field.column for field in fields)
        super().__init__(f"The time of {fields[0].table} could be {names}.")
        self.fields = tuple(fields)


class NoTimeError(MetricError):
    """A metric has no time column, or it is not known how that column stores time."""


class ConflictError(MetricError):
    """The conditions leave no row, whatever the data: by the metric's own, or by `filters`."""

    def __init__(self, message: str, filters: Sequence[Filter] = ()) -> None:
        super().__init__(message)
        self.filters = tuple(filters)
