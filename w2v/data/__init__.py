"""Read, split, count and encode every kind of input."""
