"""A review project: a folder with a log of decisions in SQLite. No decision is ever deleted."""

import json
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from functools import lru_cache
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from medshot.core.errors import MedshotError
from medshot.core.labels import folded
from medshot.formats.notes import Mark, Note
from medshot.formats.source import Source

FILE = "review.sqlite"
FORMAT_VERSION = 1
_SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS labels (position INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE);
CREATE TABLE IF NOT EXISTS decisions (
    id INTEGER PRIMARY KEY,
    key TEXT NOT NULL,
    content TEXT NOT NULL,
    undone INTEGER NOT NULL DEFAULT 0,
    made_at TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP
);
CREATE INDEX IF NOT EXISTS by_key ON decisions (key);
PRAGMA user_version = {FORMAT_VERSION};
COMMIT;
"""
_LATEST = "SELECT coalesce(max(id), 0) FROM decisions WHERE key = ? AND NOT undone"

Mention = tuple[int, int, str]


class Conflict(MedshotError):
    """The passage was decided elsewhere, since whoever asks last saw it."""

    def __init__(self, version: int) -> None:
        super().__init__("this passage was changed in another tab")
        self.version = version


class Passage(NamedTuple):
    text: str
    note: str = ""  # The id of the note that it is from,
    start: int = 0  # and where in it.
    before: str = ""  # A little of what stands around it.
    after: str = ""

    @property
    def key(self) -> str:
        """Passages of equal text are one, so that boilerplate is asked about only once."""
        return sha256(self.text.encode("utf-8", "surrogatepass")).hexdigest()[:20]


class Decision(NamedTuple):
    id: int
    key: str
    passage: Passage
    spans: Sequence[Mention] | None  # None if it was skipped.
    suggested: Sequence[Mention]
    n_labels: int  # How many the project had. The passage says nothing of later ones.


class Project:
    def __init__(self, folder: Path) -> None:
        self.folder, self._path = folder, folder / FILE
        with self._transaction() as database:
            [version] = database.execute("PRAGMA user_version").fetchone()
        if version > FORMAT_VERSION:
            raise MedshotError(f"{self._path}: format version {version} needs a newer Medshot")

    @classmethod
    def create(cls, folder: Path) -> "Project":
        """Or open it, if it is there."""
        if not (folder / FILE).exists():
            if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
                raise MedshotError(f"{folder}: a new project needs a new or an empty folder")
            folder.mkdir(0o700, parents=True, exist_ok=True)
            (folder / FILE).touch(0o600)
        project = cls(folder)
        with project._transaction() as database:
            database.executescript(_SCHEMA)
        return project

    def labels(self) -> list[str]:
        with self._transaction() as database:
            return [
                name for [name] in database.execute("SELECT name FROM labels ORDER BY position")
            ]

    def add_labels(self, names: Sequence[str]) -> None:
        with self._transaction("IMMEDIATE") as database:
            known = {folded(name) for [name] in database.execute("SELECT name FROM labels")}
            new = [[name] for name in names if folded(name) not in known]
            database.executemany("INSERT INTO labels (name) VALUES (?)", new)

    def decisions(self) -> list[Decision]:
        """The one in force for each passage, in the order in which the passages were first met."""
        with self._transaction() as database:
            rows = database.execute(
                "SELECT id, key, content FROM decisions WHERE NOT undone ORDER BY id"
            )
            latest = {row[1]: row for row in rows}
        return [_decision(*row) for row in latest.values()]

    def decide(
        self,
        passage: Passage,
        spans: Sequence[Mention] | None,
        suggested: Sequence[Mention],
        version: int,
    ) -> int:
        """On disk when this returns. `version` is the id of the decision that it replaces, or 0."""
        with self._transaction("IMMEDIATE") as database:
            if (latest := database.execute(_LATEST, [passage.key]).fetchone()[0]) != version:
                raise Conflict(latest)
            [n_labels] = database.execute("SELECT count(*) FROM labels").fetchone()
            content = {"spans": spans, "suggested": suggested, "n_labels": n_labels}
            row = [passage.key, json.dumps(passage._asdict() | content)]
            added = database.execute("INSERT INTO decisions (key, content) VALUES (?, ?)", row)
        return added.lastrowid or 0

    def undo(self, id: int) -> tuple[Decision, int]:
        """The decision that is taken back, and the id of the one now in force, or 0."""
        with self._transaction("IMMEDIATE") as database:
            row = database.execute(
                "SELECT id, key, content FROM decisions WHERE id = ?", [id]
            ).fetchone()
            if row is None:
                raise MedshotError("there is no such decision")
            if (latest := database.execute(_LATEST, [row[1]]).fetchone()[0]) != id:
                raise Conflict(latest)
            database.execute("UPDATE decisions SET undone = 1 WHERE id = ?", [id])
            return _decision(*row), database.execute(_LATEST, [row[1]]).fetchone()[0]

    @contextmanager
    def _transaction(self, kind: str = "") -> Iterator[sqlite3.Connection]:
        try:
            with closing(sqlite3.connect(self._path, isolation_level=None)) as database, database:
                database.execute("PRAGMA synchronous = FULL")
                database.execute(f"BEGIN {kind}")
                yield database
        except sqlite3.Error as error:
            raise MedshotError(f"{self._path}: {error}") from None


@lru_cache(maxsize=20_000)
def _decision(id: int, key: str, content: str) -> Decision:
    fields = json.loads(content)
    spans, suggested, n_labels = map(fields.pop, ("spans", "suggested", "n_labels"))
    mentions = None if spans is None else list(map(tuple, spans))
    return Decision(id, key, Passage(**fields), mentions, list(map(tuple, suggested)), n_labels)


def read(source: Source) -> Iterator[Note]:
    """The passages that were accepted."""
    project = Project(source.path.parent)
    labels = project.labels()
    for decision in project.decisions():
        if decision.spans is not None:
            passage, source.place = decision.passage, f"decision {decision.id}"
            if later := labels[decision.n_labels :]:
                source.remark("passage", f"reviewed before there was a label {later[0]}")
            marks = [Mark([(start, end)], label) for start, end, label in decision.spans]
            fields = {"note": passage.note, "note_offset": passage.start}
            yield Note(passage.text, marks, f"{passage.note}#{passage.start}", fields)
