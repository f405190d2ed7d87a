from sqlrecall.analysis.derived import Derived

__all__ = ["Derived"]
