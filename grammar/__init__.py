"""The Lark grammar, as package data."""
