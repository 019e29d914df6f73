"""`rasp dfa`."""

from rasp.shell import questions

add_arguments = questions.add_dfa_arguments
run = questions.answer_dfa
