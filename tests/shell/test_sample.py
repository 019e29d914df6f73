import json
import os
import signal
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path

import pytest

import rasp
from rasp.data import splits
from tests.data.languages import EXAMPLES, balanced
from tests.support.extras import require

THREE = ["--split", "train:1-12:200", "--split", "validation:1-12:40", "--split", "test:8-30:60"]


def records(path):
    return [json.loads(line) for line in Path(path).read_text("utf-8").splitlines()]


def words(path):
    return {"".join(record["input"]) for record in records(path)}


@pytest.mark.parametrize("block", [16, 1000])
def test_splits_are_balanced_true_and_disjoint(cli, monkeypatch, block):
    monkeypatch.setattr(splits, "_BLOCK_WORDS", block)
    assert cli("sample", "dyck1.rasp", "-o", "set", *THREE).status == 0
    for name, lengths, count in [
        ("train", range(1, 13), 200),
        ("validation", range(1, 13), 40),
        ("test", range(8, 31), 60),
    ]:
        found = records(f"set/{name}.jsonl")
        assert Counter(record["label"] for record in found) == {0: count // 2, 1: count // 2}
        assert all(len(record["input"]) in lengths and record["label"] == balanced(record["input"]) for record in found)
        assert 0.4 * count <= sum(record["near"] for record in found) <= 0.5 * count
    train, validation, test = (words(f"set/{name}.jsonl") for name in ("train", "validation", "test"))
    assert not (train & validation or train & test or validation & test)


def test_splits_share_out_a_language_with_one_word_of_each_length(cli):
    assert cli("sample", "(ab)*", "-o", "set", *THREE).status == 0
    assert max(Counter(word for path in Path("set").iterdir() for word in words(path)).values()) == 1


def test_the_seed_settles_the_output(cli):
    first, again, other = (cli("sample", "dyck1.rasp", "--count", 20, "--seed", seed).out for seed in (1, 1, 2))
    assert first == again != other


def test_flare_layout_is_read_back_by_run(cli):
    assert cli("sample", "dyck1.rasp", "-o", "set", "--format", "flare", "--count", 30, "--horizon", 99).status == 0
    lines, labels = (Path("set", name).read_text().splitlines() for name in ("main.tok", "labels.txt"))
    assert labels == [str(int(balanced(line.split(" ")))) for line in lines]
    verdicts = cli("run", "dyck1.rasp", "--inputs", "set/main.tok", "--verdict").out.split()
    assert verdicts == [["reject", "accept"][int(label)] for label in labels]
    accepted = [line.split() for line, label in zip(lines, labels) if label == "1"]
    for word, entries in zip(accepted, records("set/next-symbols.jsonl"), strict=True):
        closed = [balanced(word[:end]) for end in range(1, len(word) + 1)]
        assert entries == [{"s": "(", "e": False}, *({"s": "(" if end else "( )", "e": end} for end in closed)]
    assert "removed" in cli("sample", "dyck1.rasp", "-o", "set", "--format", "flare", "--count", 4).err
    assert sorted(os.listdir("set")) == ["labels.txt", "main.tok"]


def test_run_says_that_it_skips_the_empty_word_of_a_tok_file(cli):
    Path("main.tok").write_bytes(b"\xef\xbb\xbf( )\r\n\r\n) (")
    result = cli("run", "dyck1.rasp", "--inputs", "main.tok", "--verdict")
    assert result.out.split() == ["accept", "reject"] and "1 blank line, from line 2" in result.err


def test_a_tok_file_has_whole_tokens_where_no_alphabet_says_so(cli):
    Path("size.rasp").write_text("size = length;")
    Path("main.tok").write_text("PUSH\nPUSH POP\n")
    assert [record["output"] for record in cli("run", "size.rasp", "--inputs", "main.tok", "--json").records] == [
        [1],
        [2, 2],
    ]


@pytest.mark.parametrize(
    ("alphabet", "text", "sizes"), [("", "abc\n\nab\n", [3, 2]), ('@alphabet "a", " "', "a a\n", [3])]
)
def test_a_tok_file_that_is_a_plain_list_is_read_as_one(cli, alphabet, text, sizes):
    Path("size.rasp").write_text(f"{alphabet}\nsize = length;")
    Path("main.tok").write_text(text)
    result = cli("run", "size.rasp", "--inputs", "main.tok", "--json")
    assert [record["output"][0] for record in result.records] == sizes and not result.err


def test_labels_beside_a_tok_file_show_that_a_line_is_one_token(cli):
    for name, text in {"size.rasp": "size = length;", "main.tok": "PUSH\n", "labels.txt": "0\n"}.items():
        Path(name).write_text(text)
    assert cli("run", "size.rasp", "--inputs", "main.tok", "--json").records[0]["output"] == [1]


@pytest.mark.parametrize("alphabet", ["1, True", "1, 2.5", "1, 2"])
def test_tokens_of_any_types_are_read_back_with_their_labels(cli, alphabet):
    Path("one.rasp").write_text(f'@alphabet {alphabet}\n@max_len 5\nends = tokens == "1";')
    assert cli("sample", "one.rasp", "--count", 10, "-o", "set.jsonl").status == 0
    verdicts = cli("run", "one.rasp", "--inputs", "set.jsonl", "--verdict").out.split()
    assert verdicts == [["reject", "accept"][record["label"]] for record in records("set.jsonl")]


def test_json_lines_do_not_pass_for_plain_words(cli):
    refused = cli("sample", "(ab)*", "--count", 4, "-o", "words.txt")
    assert refused.status == 2 and "words.jsonl" in refused.err and not Path("words.txt").exists()
    assert cli("sample", "(ab)*", "--count", 4, "-o", "set.v2/").status == 0 and len(words("set.v2/train.jsonl")) == 4
    Path("size.rasp").write_text("size = length;")
    for lines in (cli("sample", "(ab)*", "--count", 4).out, cli("run", "size.rasp", "ab", "abc", "--json").out):
        Path("words.txt").write_text(lines)
        assert cli("run", "size.rasp", "--inputs", "words.txt").err.count("add --jsonl") == 1
        assert not cli("run", "size.rasp", "--inputs", "words.txt", "--jsonl").err


def test_other_programs_give_their_outputs(cli):
    found = cli("sample", EXAMPLES / "sort.rasp", "--count", 20).records
    assert len(found) == 20 and all(
        record == {"input": record["input"], "output": sorted(record["input"])} for record in found
    )


def test_a_decoder_gives_its_chain_of_thought(cli):
    for record in cli("sample", "parity.rasp", "--count", 8, "--lengths", "3-6", "--trace").records:
        odd = [record["input"][:end].count("1") % 2 for end in range(1, len(record["input"]) + 1)]
        assert record["generated"] == [*(["[even]", "[odd]"][bit] for bit in odd[:-1]), ["reject", "accept"][odd[-1]]]
        assert record["label"] == odd[-1] and record["trace"]["tokens"] == record["input"] + record["generated"]


def test_trace_adds_the_named_sequences(cli):
    for record in cli("sample", "dyck1.rasp", "--count", 10, "--trace").records:
        word = record["input"]
        assert record["trace"]["depth"] == [2 * word[:end].count("(") - end for end in range(1, len(word) + 1)]


def test_within_and_only_narrow_the_words(cli):
    found = cli("sample", "dyck1.rasp", "--lengths", "1-8", "--count", 40, "--within", r"\(\(.*").records
    assert all(record["input"][:2] == ["(", "("] and record["label"] == balanced(record["input"]) for record in found)
    assert sum(record["label"] for record in found) == 20
    found = cli("sample", "dyck1.rasp", "--count", 10, "--only", "accepted").records
    assert [balanced(record["input"]) for record in found] == [True] * 10
    for record in cli(
        "sample", EXAMPLES / "raspl/copy.rasp", "--lengths", 9, "--count", 3, "--within", "S[a-z]+>", "--steps", "n"
    ).records:
        assert (record["input"][0], record["input"][-1], record["generated"][-1]) == ("S", ">", "E")


def test_datasets_loads_every_kind_of_column(cli, tmp_path):
    datasets = require("datasets")
    Path("mixed.rasp").write_text(
        '@alphabet "a", "b"\neither(i) := 1 if Q_a(i) else "x"\nshare(i) := 1 / i\nok(i) := Q_a(i)'
    )
    assert cli("sample", "mixed.rasp", "-o", "set", *THREE, "--trace").status == 0
    files = {name: f"set/{name}.jsonl" for name in ("train", "validation", "test")}
    for name, path in files.items():
        assert datasets.Dataset.from_json(path, cache_dir=str(tmp_path / "cache")).to_list() == records(path), name


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (
            ["dyck1.rasp", "-o", "new/set", "--split", "train:2-8:10", "--split", "test:9:10"],
            "no accepted word of length 9",
        ),
        (["(ab)*", "-o", "new", "--split", "train:2:10", "--split", "test:2:10"], "too few"),
        (["(a|b)*", "-o", "new"], "--only accepted"),
        (["dyck1.rasp", "--split", "train:2:10"], "name a folder"),
        (["dyck1.rasp", "-o", "new", "--split", "../up:2:10"], "expected a name"),
        (["dyck1.rasp", "-o", "new", "--split", "a:2:10", "--split", "A:4:10"], "two splits are named"),
        (["dyck1.rasp", "--lengths", "9-3"], "the smaller first"),
        (["dyck1.rasp", "--lengths", "1-1e9"], "limit"),
        (["dyck1.rasp", "-o", "new", "--format", "flare", "--trace"], "no place for --trace"),
        (["a b", "--alphabet", "a", "b", " ", "-o", "new", "--format", "flare"], "cannot hold the token"),
        (["(ab)*", "--trace"], "has none"),
        (["dyck1.rasp", "-o", "dyck1.rasp"], "dyck1.rasp"),
    ],
)
def test_a_refusal_leaves_no_file(cli, arguments, message):
    before = {path: path.read_bytes() for path in Path().iterdir()}
    result = cli("sample", *arguments)
    assert result.status == 2 and message in result.err
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_run_keeps_the_old_file_and_leaves_no_draft(ending):
    Path("set").mkdir()
    Path("set/train.jsonl").write_text("old")
    command = [sys.executable, "-m", "rasp", "sample", "(ab)*", "-o", "set", "--count", "1e9", "--lengths", "4"]
    command += ["--near", "0"]
    # A suite that runs in the background would hand down an ignored SIGINT.
    with subprocess.Popen(command, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)) as process:
        while process.poll() is None and not any(path.stat().st_size for path in Path("set").glob(".*")):
            time.sleep(0.02)
        process.send_signal(ending)
    assert process.returncode == 128 + ending
    assert os.listdir("set") == ["train.jsonl"] and Path("set/train.jsonl").read_text() == "old"


def test_the_language_of_within_is_not_overwritten(cli):
    rasp.parse('@alphabet "(", ")"\nopens = tokens == "(";').compile().save("opens.safetensors")
    result = cli(
        "sample",
        "dyck1.rasp",
        "--count",
        2,
        "--only",
        "rejected",
        "--within",
        "opens.safetensors",
        "-o",
        "opens.safetensors",
    )
    assert result.status == 2 and "would overwrite" in result.err
