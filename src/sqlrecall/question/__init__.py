"""Reading a question against a database."""
