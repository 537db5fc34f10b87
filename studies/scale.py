"""Time `medshot tag` and weigh its memory as the input grows, and print a table.

Usage: python studies/scale.py NOTES. Their text is repeated to make up each size.
"""

import re
import sys
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory
from textwrap import wrap

from speed import command

import medshot


def inputs(text: str) -> dict[str, list[str]]:
    def repeated(piece: str, size: int) -> str:
        return (piece * (size // len(piece) + 1))[:size]

    short, unbroken = wrap(text, 100), re.sub(r"[\s.]+", "/", text)
    counts, sizes = (10_000, 20_000, 100_000), (10**6, 10**7)
    return {
        **{f"{n:,} short notes": list(islice(cycle(short), n)) for n in counts},
        **{f"One note of {n:,} characters": [repeated(text, n)] for n in sizes},
        **{f"{n:,} with no stop or space": [repeated(unbroken, n)] for n in sizes},
    }


if __name__ == "__main__":
    given = "\n\n".join(note.text for note in medshot.read(sys.argv[1], annotations=False))
    print("| Input | Seconds | Memory |\n|---|---|---|")
    with TemporaryDirectory() as folder:
        source, target = Path(folder, "in.jsonl"), Path(folder, "out.jsonl")
        for name, texts in inputs(given).items():
            medshot.write(map(medshot.Document, texts), source)
            cost = command()(source, target)
            print(f"| {name} | {cost.seconds:.0f} | {cost.megabytes:,.0f} MB |", flush=True)
