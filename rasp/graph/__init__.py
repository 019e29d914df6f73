"""What a built program is, and the analyses that every back end shares.

`nodes`, `operators`, `graph` and `built` define it. `values` tells what a node can hold, `conditions` and `separation`
part i from j, `causality` tells what looks ahead, and `printer` writes it back as a program.
"""
