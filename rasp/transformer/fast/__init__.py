"""Attention without the table of all scores, giving what that table would give.

A path sees only a head's queries, keys and values. It answers the rows that it can vouch for, and returns the rest.
"""
