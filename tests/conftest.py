import json
import os
import shutil
import subprocess
import sys

import pytest
from helpers import EXAMPLES
from hypothesis import settings
from miniature import make_encoder
from playwright.sync_api import sync_playwright

import medshot

settings.register_profile("quick", max_examples=60, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def bundled():
    return medshot.load()


@pytest.fixture(scope="session")
def learned():
    return medshot.learn(EXAMPLES)


@pytest.fixture(scope="session")
def tiny_encoder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("encoder")
    make_encoder(folder)
    return str(folder)


def needed(*programs):
    path = next(filter(None, map(shutil.which, programs)), None)
    if not path and not os.environ.get("CI"):
        pytest.skip(f"needs {programs[0]}")
    return path


@pytest.fixture(scope="session")
def chromium():
    return needed("chromium", "google-chrome")


@pytest.fixture(scope="session")
def java():
    return needed("java")


@pytest.fixture
def read(tmp_path):
    def read_text(content, name="notes.txt", **options):
        if not isinstance(content, str | bytes):
            content = json.dumps(content)
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return medshot.read(tmp_path / name, **options)

    return read_text


@pytest.fixture
def command(tmp_path):
    """Run the real command in a scratch folder."""

    def run(*words, stdin="", fails=False):
        done = subprocess.run(
            [sys.executable, "-m", "medshot", *map(str, words)],
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            cwd=tmp_path,
        )
        assert bool(done.returncode) == fails, done.stderr
        return done

    return run


@pytest.fixture(scope="module")
def browser(chromium):
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def page(browser):
    with browser.new_context() as context:
        yield context.new_page()
