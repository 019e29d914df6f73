"""The values of one sequence on some words, in numpy, and the position-wise operators on them."""
