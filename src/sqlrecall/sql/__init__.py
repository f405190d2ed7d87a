"""SQL as text and as a tree, with no database behind it."""
