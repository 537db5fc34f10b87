"""Write labelled notes and patients' posts from grammar.toml."""

import re
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from importlib.resources import files
from random import Random

from faker import Faker

from medshot.core.document import Document, Span

_LOCALES = {"en_US": 6, "en_GB": 1, "en_IN": 1, "es_MX": 1, "de_DE": 0.5, "en_NG": 0.5}


def _table(name: str) -> dict[str, str]:
    return tomllib.loads(files(__package__).joinpath(name).read_text("utf-8"))


RULES = {name: rule.strip("\n").split("\n") for name, rule in _table("grammar.toml").items()}
LEXICON = {name: re.split(r";\s*", words) for name, words in _table("lexicon.toml").items()}


class Generator:
    """`rare` has the word lists that the grammar names and the lexicon does not have."""

    def __init__(self, rare: Mapping[str, Sequence[str]], random: Random) -> None:
        self._lists, self._random = {**LEXICON, **rare}, random
        self._fakers = [Faker(locale) for locale in _LOCALES]
        for faker in self._fakers:
            faker.seed_instance(random.getrandbits(32))

    def document(self, rule: str) -> Document:
        marks: list[tuple[int, int, str]] = []
        text = self._rule(rule, 0, marks)
        if rule != "aside":
            text = re.sub(r"(^|[.!?] |\n)[a-z]", self._capitalise, text)
        return Document(text, [Span(*mark) for mark in marks])

    def _capitalise(self, opening: re.Match[str]) -> str:
        return opening[0].upper() if self._random.random() < 0.8 else opening[0]

    def _rule(self, name: str, at: int, marks: list[tuple[int, int, str]]) -> str:
        if name not in RULES:
            return self._draw(name)
        text = self._expand(self._random.choice(RULES[name]), at, marks)
        if name[0].isupper():
            marks.append((at, at + len(text), name))
        return text

    def _expand(self, template: str, at: int, marks: list[tuple[int, int, str]]) -> str:
        text = ""
        for part in _parse(template):
            if isinstance(part, list):
                text += self._expand(self._random.choice(part), at + len(text), marks)
            elif part.startswith("{"):
                text += self._rule(part[1:-1], at + len(text), marks)
            else:
                text += part.replace("¶", "\n")
        return text

    def _draw(self, name: str) -> str:
        if name in self._lists:
            return self._random.choice(self._lists[name])
        if name == "A-Z":
            return chr(self._random.randint(ord("A"), ord("Z")))
        if name[0].isdigit():
            return str(self._random.randint(*map(int, name.split("-"))))
        faker = self._fakers[0]
        if name in ("first_name", "last_name", "city", "phone_number"):
            [faker] = self._random.choices(self._fakers, list(_LOCALES.values()))
        return str(faker.format(name)).strip()


@cache
def _parse(template: str) -> list[str | list[str]]:
    """Literal text, `{rule}` references, and lists of alternatives that are parsed in turn."""

    def alternatives(tokens: Iterator[str]) -> list[str]:
        options, depth = [""], 1
        while depth := depth + ((token := next(tokens)) == "<") - (token == ">"):
            if token == "|" and depth == 1:
                options.append("")
            else:
                options[-1] += token
        return options

    tokens = iter(re.findall(r"\{.*?\}|[<|>]|[^{<|>]+", template))
    return [alternatives(tokens) if token == "<" else token for token in tokens]
