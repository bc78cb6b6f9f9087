"""The mirror of the textbook's C++ classes, and ``GloVe`` in the same style."""
