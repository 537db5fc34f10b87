"""`medshot demo`, on invented notes."""

import time
from pathlib import Path

import medshot
from medshot.cli import display

_NOTES = Path(__file__).parent / "demo_notes"


def demo() -> None:
    """Learn from a few invented notes, and tag some others."""
    screen = display.console()
    examples = medshot.read(_NOTES / "examples.jsonl")
    screen.print(f"Learning from {len(examples)} invented notes:\n", style="bold")
    display.show_documents(examples)

    started = time.perf_counter()
    model = medshot.learn(examples)
    seconds = time.perf_counter() - started
    screen.print(f"That took {seconds:.1f} s. Tagging notes that it has not seen:\n", style="bold")
    display.show_documents(model.tag_many(medshot.read(_NOTES / "notes.jsonl")))

    screen.print("With your own notes:", style="bold")
    screen.print("  medshot learn examples.jsonl -o model\n  medshot tag notes/ -m model")
