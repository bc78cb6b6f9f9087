"""Read, split, count and encode text."""
