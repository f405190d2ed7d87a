"""Answer from a confirmed example that asks the same thing with other values."""

from sqlrecall.reuse.reuser import Reuser

__all__ = ["Reuser"]
