"""Checks whose findings have a fix, since the SQL as written cannot be what was meant."""
