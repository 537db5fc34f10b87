import json
import os
import pty
import re
import subprocess
import sys

import pytest
from helpers import EXAMPLES

import medshot


def records(output):
    return [json.loads(line) for line in output.splitlines()]


def test_tag_writes_a_record_for_each_input(command):
    notes = [
        {"id": "n1", "text": "Start aspirin.", "spans": "nonsense", "ward": "4B"},
        {"id": 2, "text": ""},
    ]
    first, second = records(command("tag", "-", stdin="\n".join(map(json.dumps, notes))).stdout)
    assert 0.5 < first["spans"][0].pop("score") <= 1
    span = {"start": 6, "end": 13, "label": "Drug", "text": "aspirin"}
    assert (first, second) == (notes[0] | {"spans": [span]}, notes[1] | {"spans": []})


def test_learn_tag_evaluate_and_convert_work_together(command, tmp_path):
    medshot.write([*EXAMPLES, medshot.Document("Unread.", id="u")], tmp_path / "examples.jsonl")
    summary = command("learn", "examples.jsonl", "-o", "my model").stdout
    assert re.search(r"Med +3", summary)
    assert "1 note not used, as unannotated" in summary
    assert "medshot tag NOTES -m 'my model'" in summary

    command("convert", "examples.jsonl", "-o", "brat")
    command("tag", "brat", "-m", "my model", "-o", "tagged.jsonl")
    direct = json.loads(command("evaluate", "brat", "-m", "my model", "--json").stdout)
    stored = command("evaluate", "examples.jsonl", "--predictions", "tagged.jsonl", "--json")
    assert direct == json.loads(stored.stdout)
    assert direct["micro"]["f1"] == direct["labels"]["Med"]["overlap"]["recall"] == 1
    table = command("evaluate", "brat", "-m", "my model", "--labels", "Med").stdout
    assert re.search(r"All \(micro\) +6 +3 +100.0 +50.0 +66.7", table)


def test_the_page_is_self_contained(command, tmp_path):
    command("tag", "--labels", "drug", "-o", "x.html", stdin="<script>x</script> Take aspirin.")
    page = (tmp_path / "x.html").read_text()
    assert re.search(r"<mark[^>]*>aspirin<span[^>]*>drug<", page)
    assert not re.search(r"<script|src=|href=|url\(", page)


def test_a_terminal_gets_highlights_and_no_commands_from_the_note(tmp_path):
    (tmp_path / "note.txt").write_text("Start aspirin. \x1b]0;title\x07 [bold]")
    terminal, child = pty.openpty()
    subprocess.run(
        [sys.executable, "-m", "medshot", "tag", tmp_path / "note.txt"],
        stdout=child,
        env={"TERM": "xterm-256color", "PYTHONUTF8": "1"},
        check=True,
    )
    shown = os.read(terminal, 10_000).decode()
    assert re.search(r"\x1b\[[\d;]+maspirin\x1b.* Drug .*\[bold\]", shown)
    assert "\x1b]" not in shown


def test_the_demo_finds_what_it_learned(command):
    shown = command("demo").stdout
    assert "[amlodipine](Drug) [5 mg](Dose) for [high blood pressure](Reason)" in shown
    assert "[muscle aches](Side effect)" in shown


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("tag absent.txt", "absent.txt: No such file"),
        ("tag bad.jsonl -o old.jsonl", "bad.jsonl, line 2: not valid JSON"),
        ("tag old.jsonl -o old.jsonl", "would replace the input"),
        ("tag . -o old.jsonl", "would replace the input"),
        ("convert old.jsonl -o ./old.jsonl", "would replace the input"),
        ("convert old.jsonl -o out.docx", "cannot tell what to write"),
        ("learn old.jsonl -o .", "would replace the input"),
        ("learn old.jsonl -o model", "old.jsonl: no mention is marked"),
        ("tag old.jsonl -m absent", "absent: not a model folder"),
        ("tag old.jsonl --labels ,", "no labels given"),
        ("evaluate old.jsonl", "give either a model"),
    ],
)
def test_an_error_is_one_line_and_changes_nothing(command, tmp_path, words, message):
    files = {"bad.jsonl": '{"text": "SECRET"}\n{"text": "SECRET', "old.jsonl": '{"text": "SECRET"}'}
    for name, content in files.items():
        (tmp_path / name).write_text(content)
    [line] = command(*words.split(), fails=True).stderr.splitlines()
    assert message in line
    assert "SECRET" not in line
    (tmp_path / "old.jsonl.resume").unlink(missing_ok="--resume" not in line)
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == files


def test_the_plain_product_uses_no_pytorch_network_or_telemetry(tmp_path):
    script = """
import sys
sys.addaudithook(lambda event, _: event.startswith("socket.") and print("used", event))
from medshot.cli import demo
demo.demo()
print("loaded", {"torch", "transformers", "huggingface_hub"} & set(sys.modules))
"""
    done = subprocess.run(
        [sys.executable, "-c", script], env={"HOME": tmp_path}, capture_output=True, text=True
    )
    assert "loaded set()" in done.stdout
    assert "used socket" not in done.stdout
    # With its telemetry on, ONNX Runtime leaves a device id and a queue of events here.
    assert not list(tmp_path.iterdir())
