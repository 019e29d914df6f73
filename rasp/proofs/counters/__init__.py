"""Causal programs as systems of counters, and three ways to find out whether such a system can reach a goal."""
