"""Pages, drawings and LaTeX, as strings."""
