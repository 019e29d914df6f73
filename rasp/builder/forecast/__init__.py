"""What a statement is sure to cost, so that a runaway is refused long before it has used up a limit."""

from rasp.builder.forecast.operations import least_operations
from rasp.builder.forecast.steps import forecast

__all__ = ["forecast", "least_operations"]
