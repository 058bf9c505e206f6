"""Reads a live cluster, or a region that is to get one, with calls that only read."""
