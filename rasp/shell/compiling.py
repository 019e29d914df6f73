"""What `rasp compile` and the REPL's `:compile` share."""

from __future__ import annotations

from argparse import Namespace
from dataclasses import replace
from typing import TYPE_CHECKING

from rasp.errors import RaspError
from rasp.shell.arguments import Parser, given
from rasp.shell.display.reports import explanation_report, model_report
from rasp.shell.display.terminal import Progress, note, say, say_all

if TYPE_CHECKING:
    from rasp.automata import Dfa
    from rasp.model import Model
    from rasp.program import Program

ATTENTIONS = ["hard", "unique", "average", "softmax"]


def compiler_options(parser: Parser) -> None:
    parser.destination("the model file to write; without it, nothing is written", "MODEL")
    kinds = "the kind of head; default: hard, which is unique, average or both as the program needs"
    parser.add_argument("--attention", choices=ATTENTIONS, help=kinds)
    parser.number("--max-len", "the longest word to guarantee; default: as long as possible")
    parser.add_argument("--dtype", choices=["float32", "float64"], help="default: float64, or float32 if realistic")
    style = "default: minimal; realistic is a dense pre-norm transformer, and needs --max-len"
    parser.add_argument("--style", choices=["minimal", "realistic"], default="minimal", help=style)
    parser.number("--seed", "chooses the basis of a realistic model; default: 0", default=0)
    parser.number("--width", "fills a realistic model out to N dimensions, with spare heads and neurons")
    parser.add_argument("--edges", metavar="FILE", help="write the model's circuit to a .json or .dot file")
    parser.flag("--explain", help="say which line each head, feed-forward block and residual dimension serves")
    parser.flag("--verify", help="prove the weights equal to what was given, or else search for a difference")


def present(model: Model, meant: Program | Dfa, output: str | None, options: Namespace) -> bool:
    """Reports on a model, then explains, verifies and saves it as asked. False if it is not what was `meant`."""
    from rasp.runners import runner_of

    weights = runner_of(model).weights
    say_all(model_report(weights))
    say_all(f"note: {text}" for text in weights.header["explanation"].get("notes", ()))
    if options.explain:
        say_all(explanation_report(weights))
    if options.verify and not _verify(model, meant, output, options):
        note("the model differs from its program, so it was not written: this is a bug in rasp")
        return False
    if options.edges is not None:
        model.save_edges(options.edges)
        say(f"wrote {options.edges}")
    if options.destination is not None:
        model.save(options.destination)
        say(f"wrote {options.destination}")
    return True


def _verify(model: Model, meant: Program | Dfa, output: str | None, options: Namespace) -> bool:
    from rasp import proofs
    from rasp.program import Program
    from rasp.runners import runner_of
    from rasp.shell.display.counterexamples import counterexample_traces

    if isinstance(meant, Program):
        # The program takes the model's alphabet, because --alphabet may add tokens that it does not declare.
        meant = Program(replace(runner_of(meant).with_output(output).built, alphabet=model.alphabet))
    with Progress("verifying"):
        result = proofs.verify(meant, model, **given(options, "max_states"))
    title = "the program" if isinstance(meant, Program) else "the language"
    say(str(result), *counterexample_traces(result, (meant, model), (title, "the model")))
    if result.all_skipped:
        raise RaspError(
            "the model could not be verified, so it was not written", hint="run the program to see its fault"
        )
    return result.equal
