"""A query against its question and the schema: repairs, warnings and the explanation."""
