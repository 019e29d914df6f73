"""The subcommands of `rasp`, a file for each.

To add one, write its file with `add_arguments(parser)` and `run(options)`, and give it a line here. `run` returns an
exit status, or None when all went well. A file imports numpy and the language only inside its functions, so that
`--help` and a mistyped option are answered at once.
"""

COMMANDS = {
    "run": "Run a program or a model on words; with no word, run a program as a script",
    "check": "Check a program, and report its dialect, depth and what follows",
    "compile": "Compile a program or a regular language to transformer weights",
    "generate": "Let a decoder write its chain of thought",
    "verify": "Prove two things equal at every length, or find a counterexample",
    "classify": "Say which kinds of transformer can recognise a regular language",
    "synthesize": "Write a program that recognises a regular language",
    "decompile": "Read a program off a model's tensors",
    "sample": "Write a data set of words with their verdicts or outputs",
    "dfa": "Print the minimal automaton of a language",
    "star-free": "Say whether masked hard attention can recognise a language",
    "ltl": "Translate a formula of linear temporal logic to a brasp program",
    "convert": "Write a language as a formula of temporal or first-order logic, or a .cr file in our notation",
    "circuit": "Turn a program into AC0 or TC0 circuits",
    "export": "Write a model for Hugging Face or ONNX",
    "draw": "Draw a run as a web page, or as LaTeX or SVG for a paper",
    "repl": "Try definitions on a running example; `rasp` alone does the same",
    "lsp": "Serve errors, hovers, definitions and completions to an editor",
}
