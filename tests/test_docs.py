import re
import shlex
from pathlib import Path

import pytest
from helpers import found, running
from playwright.sync_api import expect

import medshot

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), *ROOT.glob("src/**/*.md")]


@pytest.mark.parametrize("page", [p for p in PAGES if "```python" in p.read_text("utf-8")], ids=str)
def test_the_examples_run(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    exec("\n".join(re.findall(r"```python\n(.*?)```", page.read_text("utf-8"), re.DOTALL)), {})
    assert "Drug" in capsys.readouterr().out


def test_links_lead_to_files():
    links = [
        page.parent / link
        for page in PAGES
        for link in re.findall(r"\]\(([\w./-]+\.\w+)[#)]", page.read_text("utf-8"))
    ]
    assert links
    assert [link for link in links if not link.exists()] == []


def test_the_manual_names_every_default_label(bundled):
    table = (ROOT / "docs/commands.md").read_text("utf-8").split("### The default labels")[1]
    cells = re.findall(r"^\| (.+?) \|", table.split("\n## ")[0], re.MULTILINE)[1:]
    assert sorted(", ".join(cells).split(", ")) == sorted(bundled.labels)


def test_the_tutorial_goes_from_a_table_of_notes_to_their_tags(command, tmp_path, page):
    blocks = re.findall(
        r"```(\w+)\n(.*?)```", (ROOT / "docs/tutorial.md").read_text("utf-8"), re.DOTALL
    )
    (tmp_path / "notes.csv").write_text(dict(blocks)["csv"])
    (tmp_path / "gold.txt").write_text(dict(blocks)["txt"])
    review, *others = (shlex.split(line)[1:] for kind, line in blocks if kind == "sh")
    with running(*review, cwd=tmp_path) as (_, address):
        page.goto(address)
        for accepted in range(4):
            expect(page.locator("#saved")).to_contain_text(f"{accepted} accepted", timeout=30_000)
            page.keyboard.press("Enter")
        expect(page.locator("#passage")).to_contain_text("Every passage has been reviewed")
    assert [command(*words).stderr for words in others] == [""] * 3
    assert "Exact F1 is 100.0" in (tmp_path / "errors.html").read_text("utf-8")
    tagged = medshot.read(tmp_path / "tagged.csv")
    assert found(tagged[0]) == [("metformin", "Drug"), ("type 2 diabetes", "Disease")]
    assert len(tagged) == 4
