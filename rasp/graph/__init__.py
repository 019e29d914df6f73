"""The graph that every dialect is built into, and what can be known of it without a word."""
