"""Small circuits of neurons and heads, on linear forms. They know nothing of a program's nodes."""
