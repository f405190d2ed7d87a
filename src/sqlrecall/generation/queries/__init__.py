"""A query beside the schema: what its names stand for, and how its tables join."""
