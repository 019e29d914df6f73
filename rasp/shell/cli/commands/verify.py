"""`rasp verify`."""

from rasp.shell import questions

add_arguments = questions.add_verify_arguments
run = questions.answer_verify
