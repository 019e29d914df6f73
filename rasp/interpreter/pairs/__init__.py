"""Finds the pairs (i, j) that satisfy a condition, without listing them where its form allows."""
