"""What a team has defined: metrics, filters, labels and names, as typed values."""

from sqlrecall.definitions.definitions import KINDS, Broken, Definitions, read_definitions
from sqlrecall.definitions.filters import Filter
from sqlrecall.definitions.labels import Code
from sqlrecall.definitions.metrics import Measure, Metric

__all__ = [
    "KINDS",
    "Broken",
    "Code",
    "Definitions",
    "Filter",
    "Measure",
    "Metric",
    "read_definitions",
]
