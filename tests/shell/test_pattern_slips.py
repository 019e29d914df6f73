"""Patterns where a beginner writes them, and as a beginner writes them."""

import pytest


@pytest.mark.parametrize("pattern", ["a^nb^n", "(ab)^{n}", "a{n}b{n}"])
def test_a_variable_power_is_warned_of(cli, pattern):
    assert "is not read as a power" in cli("star-free", pattern).err


@pytest.mark.parametrize("pattern", ["^nn", "[a^n]*", r"a\^n", "n{2}"])
def test_other_carets_and_braces_are_not(cli, pattern):
    assert "power" not in cli("star-free", pattern).err


def test_run_says_how_a_pattern_becomes_a_program(cli):
    assert "rasp synthesize" in cli("run", "(ab)*", "abab").err
    assert "rasp synthesize" not in cli("run", "dyck1 (1).rasp", "abab").err
