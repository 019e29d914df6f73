"""The two intermediate forms, with their printers and their verifier.

The *head form* is a graph in which every attention is the work of one head. Rewriting makes it. The *register form* is
a network of registers and linear forms in them. Lowering makes that, and emitting turns it into tensors.
"""
