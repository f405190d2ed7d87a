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
    Condition,
    Entity,
    Field,
    ImplicitMetric,
    MetricRequest,
    Ranking,
    Threshold,
    TimeGrain,
)

__all__ = [
    "AmbiguousJoinError",
    "AmbiguousTimeError",
    "Condition",
    "ConflictError",
    "Entity",
    "Field",
    "ImplicitMetric",
    "MetricBuilder",
    "MetricError",
    "MetricQuery",
    "MetricRequest",
    "NoTimeError",
    "Ranking",
    "Threshold",
    "TimeGrain",
    "UnsafeJoinError",
]
