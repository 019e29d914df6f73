"""Models in other frameworks."""
