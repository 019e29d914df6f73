"""Weights, the forward pass and the model file. Nothing here knows of programs."""
