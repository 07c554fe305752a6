"""Frames and arrays, read as typed columns."""
