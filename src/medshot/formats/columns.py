"""Find a table's header row, and what each of its columns holds."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from medshot.core.errors import MedshotError
from medshot.formats.options import Options

Row = Sequence[Any]
HEADER_WITHIN = 50  # Rows.

_TEXT_WORDS = (
    *("text", "note", "notes", "content", "body", "document", "sentence", "tweet", "report"),
    *("narrative", "transcription", "abstract", "summary", "tokens", "words"),
)
_NAMES = {
    "id": ("id", "note id", "doc id", "document id", "text id", "tweet id", "row id"),
    "start": ("start", "begin", "start offset", "start char", "span start"),
    "end": ("end", "end offset", "end char", "span end"),
    "label": ("label", "type", "entity type", "entity label", "tag", "category", "entity"),
    "quote": ("mention", "span", "span text", "entity text", "mention text", "extraction", "quote"),
    "score": ("score",),
    "fragments": ("fragments",),
    "annotator": ("annotator",),
}


class Header(NamedTuple):
    row: int
    names: list[str]
    roles: dict[str, int]  # The text's column, and any of those in `_NAMES`.
    rivals: list[str]  # Other columns that could as well be the text.

    @property
    def strength(self) -> tuple[int, bool, int]:
        """A title may be called Notes too, but has fewer names that mean something."""
        is_plain = _folded(self.names[self.roles["text"]]) == "text"
        return len(self.roles), is_plain, _filled(self.names)

    def check(self, options: Options) -> None:
        if self.rivals:
            choices = " or ".join([self.names[self.roles["text"]], *self.rivals])
            raise MedshotError(f"the text could be in {choices}; choose with --text-column")
        if options.id_column and "id" not in self.roles:
            raise MedshotError(f"no column is called {options.id_column}; see --id-column")


def find_header(rows: Sequence[Row], options: Options) -> Header | None:
    """The likeliest header among the first rows. Whatever stands above it is a title."""
    best = None
    for number, row in enumerate(rows[:HEADER_WITHIN]):
        # Once a header has had a row of data, a later row is data too, whatever it says.
        if best and _filled(best.names) > 1 and _filled(row) > 1:
            if not (header := _as_header(number, row, options)) or header.strength <= best.strength:
                break
        elif not (header := _as_header(number, row, options)):
            continue
        if _is_data(header, rows[:number]):
            continue
        may_replace = best and (_filled(row) > 1 or number == best.row + 1)
        if best is None or (may_replace and header.strength > best.strength):
            best = header
    return best


def _is_data(header: Header, above: Sequence[Row]) -> bool:
    """A cell such as "Progress note" is no name, if a row as wide as its own stands above it."""
    width = _filled(header.names)
    is_doubtful = len(header.roles) == 1 and not header.strength[1]
    return is_doubtful and any(_filled(row) >= width for row in above[width == 1 :])


def no_header(options: Options) -> str:
    if options.text_column:
        return f"no column is called {options.text_column}; check --text-column"
    return "no column is called text, note or the like; name it with --text-column"


def _filled(row: Row) -> int:
    return sum(cell not in (None, "") for cell in row)


def _as_header(number: int, row: Row, options: Options) -> Header | None:
    names = ["" if cell is None else str(cell).strip() for cell in row]
    if any(len(name) > 200 for name in names):
        return None
    keys = list(map(_folded, names))
    wanted = _NAMES | ({"id": (_folded(options.id_column),)} if options.id_column else {})
    roles = {
        role: keys.index(present[0])
        for role, known in wanted.items()
        if (present := [name for name in known if name in keys])
    }
    free = [(column, key) for column, key in enumerate(keys) if column not in roles.values()]
    if options.text_column:
        choices = [[c for c, key in enumerate(keys) if key == _folded(options.text_column)]]
    else:
        choices = [
            [column for column, key in free if key in ("text", "tokenized text")],
            [column for column, key in free if key in _TEXT_WORDS],
            [
                column
                for column, key in free
                if key.count(" ") == 1 and key.split()[1] in _TEXT_WORDS
            ],
        ]
    if not (texts := next(filter(None, choices), None)):
        return None
    roles = {role: column for role, column in roles.items() if column != texts[0]}
    if "text" in keys and keys[texts[0]] != "text":  # Beside the note, it is the mention's.
        roles.setdefault("quote", keys.index("text"))
    return Header(number, names, roles | {"text": texts[0]}, [names[c] for c in texts[1:]])


def _folded(name: str) -> str:
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|[-_.]", " ", name)
    return " ".join(words.casefold().split())
