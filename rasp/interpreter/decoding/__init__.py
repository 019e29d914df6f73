"""Runs a decoder a position at a time, on plain Python values."""
