"""Values, tables, reports and errors as text on a terminal or in a pipe."""
