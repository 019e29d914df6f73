"""An attention on whole words: its pairs, reduced to a value for each position."""
