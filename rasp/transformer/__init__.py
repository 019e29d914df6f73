"""Weights, the forward pass and the model file. Nothing here knows of programs.

Start with `weights`, which holds a model, and `forward`, which runs one. `storage` reads and writes the file.
"""
