"""SQL for the team's metrics, built with no model."""

from sqlrecall.metrics.builder import MetricBuilder, MetricQuery
from sqlrecall.metrics.errors import (
    AmbiguousJoinError,
    AmbiguousTimeError,
    ConflictError,
    MetricError,
    NoTimeError,
    UnsafeJoinError,
)
from sqlrecall.metrics.request import (
    ColumnTest,
    Entity,
    Field,
    GroupRanking,
    ImplicitMetric,
    MetricRequest,
    Threshold,
    TimeGrain,
)

__all__ = [
    "AmbiguousJoinError",
    "AmbiguousTimeError",
    "ColumnTest",
    "ConflictError",
    "Entity",
    "Field",
    "GroupRanking",
    "ImplicitMetric",
    "MetricBuilder",
    "MetricError",
    "MetricQuery",
    "MetricRequest",
    "NoTimeError",
    "Threshold",
    "TimeGrain",
    "UnsafeJoinError",
]
