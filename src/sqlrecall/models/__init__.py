"""Language models: embedded, hosted, or any callable."""

from sqlrecall.models.selection import Models

__all__ = ["Models"]
