import shutil
from urllib.parse import urlsplit

import httpx
import pytest
from helpers import found, running
from playwright.sync_api import expect

import medshot

TEXT = "😷😷 Zorblat <b>gave</b> aspirin for a sore left toe."
OTHERS = ["Takes warfarin daily.", "No fever today."]


@pytest.fixture
def review(tmp_path):
    def start(*texts):
        medshot.write(map(medshot.Document, texts), tmp_path / "notes.jsonl")
        return running(
            "review", "notes.jsonl", "--project", "p", "--labels", "Drug,Symptom", cwd=tmp_path
        )

    return start


def settled(page):
    expect(page.locator("body")).to_have_attribute("aria-busy", "false", timeout=30_000)
    return page


def press(page, *keys):
    for key in keys:
        settled(page).keyboard.press(key)
    settled(page)


def marks(page):
    return [(m.text_content(), m.get_attribute("data-label")) for m in page.locator("mark").all()]


def drag(page, first, last):
    """With the real mouse, from within one word to within another."""
    for word, button in [(first, page.mouse.down), (last, page.mouse.up)]:
        page.mouse.move(*page.evaluate(POINT_IN, word), steps=3)
        button()


POINT_IN = """word => {
  const nodes = document.createTreeWalker(document.getElementById("passage"), NodeFilter.SHOW_TEXT);
  while (!nodes.nextNode().data.includes(word));
  const range = document.createRange(), at = nodes.currentNode.data.indexOf(word);
  range.setStart(nodes.currentNode, at);
  range.setEnd(nodes.currentNode, at + word.length);
  const box = range.getBoundingClientRect();
  return [box.x + box.width / 2, box.y + box.height / 2];
}"""


def clear(page):
    while marks(page):
        press(page, "ArrowDown", "Delete")


def test_correct_undo_kill_restart_and_export(review, page, tmp_path):
    requested, errors = [], []
    page.on("request", lambda request: requested.append(request.url))
    page.on("pageerror", errors.append)
    wanted = [("Zorblat", "Person"), ("aspirin", "Drug"), ("sore left toe", "Symptom")]
    with review(TEXT) as (server, address):
        page.goto(address)
        expect(page.locator("#passage")).to_have_text(TEXT, timeout=30_000)
        assert ("aspirin", "Drug") in marks(page)
        clear(page)
        drag(page, "sore", "left")
        page.get_by_role("button", name="Drug").click()
        drag(page, "sore", "toe")  # Redrawn, with its label.
        press(page, "2", "Escape", *["ArrowRight"] * 3, "l")
        page.keyboard.type("Person\n")
        press(page, *["ArrowRight"] * 9, "1", "Delete", "u")
        assert marks(page) == wanted
        page.reload()
        assert marks(settled(page)) == wanted
        press(page, "Enter")
        expect(page.locator("#saved")).to_have_text("1 accepted, 0 skipped")
        press(page, "Control+z")
        expect(page.locator("#saved")).to_have_text("0 accepted, 0 skipped")
        assert marks(page) == wanted
        press(page, "Enter")
        server.kill()
        server.wait()
        press(page, "b")
        expect(page.locator("#message")).to_contain_text("does not answer")

    with review(TEXT, *OTHERS) as (_, address):
        page.goto(address)
        press(page, "s", "b", "b")
        assert marks(page) == wanted
        expect(page.locator("#saved")).to_have_text("1 accepted, 1 skipped")
        for name in ["Annotations", "Model"]:
            with page.expect_download() as download:
                settled(page).get_by_role("button", name=name).click()
            download.value.save_as(tmp_path / download.value.suggested_filename)

    [passage] = medshot.read(tmp_path / "annotations.jsonl")
    assert (passage.text, found(passage), passage.spans[0].start) == (TEXT, wanted, 3)
    assert medshot.read(tmp_path / "p") == [passage]
    shutil.unpack_archive(tmp_path / "model.zip", tmp_path)
    assert medshot.load(tmp_path / "model").mentions == {"Drug": 1, "Symptom": 1, "Person": 1}
    assert {urlsplit(url).hostname for url in requested if url.startswith("http")} == {"127.0.0.1"}
    assert errors == []


def test_a_second_tab_overwrites_nothing_unasked(review, page, tmp_path):
    with review(OTHERS[0]) as (_, address):
        second = page.context.new_page()
        for tab in (page, second):
            tab.goto(address)
            expect(tab.locator("mark").first).to_be_visible(timeout=30_000)
        press(page, "Enter")
        clear(second)
        press(second, "Enter")
        expect(second.locator("#message")).to_contain_text("another tab")
        assert found(medshot.read(tmp_path / "p")[0]) == [("warfarin", "Drug")]
        press(second, "Enter")
        assert found(medshot.read(tmp_path / "p")[0]) == []


def test_the_page_needs_its_token_and_its_own_host(review):
    with review(TEXT) as (_, address), httpx.Client(trust_env=False, timeout=30) as client:
        root, query = address.split("?")
        assert client.get(address).status_code == 200
        for path in ["", "api/passage", "api/annotations.jsonl", "api/model.zip"]:
            assert client.get(root + path).status_code == 401
            for header in [{"host": "attacker.example"}, {"origin": "null"}]:
                assert client.get(f"{root}{path}?{query}", headers=header).status_code == 403
