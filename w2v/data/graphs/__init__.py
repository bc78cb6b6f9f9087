"""Graphs as a source of sequences: edges are read into a Graph, and walked."""
