"""Which words of a question stand for a table, a column, a value or a definition."""
