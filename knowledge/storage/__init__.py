"""The SQLite file that holds documents, blocks and tables: writing it and reading it."""
