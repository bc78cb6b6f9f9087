"""Turn a corpus into two tables of vectors."""
