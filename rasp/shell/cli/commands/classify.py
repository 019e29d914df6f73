"""`rasp classify`."""

from rasp.shell import questions

add_arguments = questions.add_classify_arguments
run = questions.answer_classify
