"""The mirror of the textbook's C++ classes."""
