"""What the model reads in each epoch."""

import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path
from random import Random

import numpy as np

from medshot.core.document import Document
from medshot.core.errors import MedshotError
from medshot.span.features import Featuriser
from medshot.training import augment
from medshot.training.batches import Batch, Kind, group_examples, make_batch
from medshot.training.recipe.corpora import MACCROBAT_TRAINING_REPORTS, read_corpora, read_texts
from medshot.training.recipe.generate import LEXICON, Generator
from medshot.training.recipe.kinds import listed_kinds, semantic_kinds, with_topics
from medshot.training.recipe.leakage import EvaluationText
from medshot.training.recipe.vocabularies import read_vocabularies

# How many times an epoch reads each corpus.
_PASSES = {
    "medmentions": 1.0,
    "maccrobat": 2.5,
    "chia": 0.9,
    "lct": 0.6,
    "tac": 0.3,
    "drugprot": 0.9,
    "nlm-chem": 0.4,
    "nlm-gene": 0.9,
    "linnaeus": 0.04,
    "craft": 0.2,
    "bionlp11id": 0.3,
}
_GENERATED = {"notes": ("note", 4000), "posts": ("post", 3000)}  # Rule, and documents an epoch.
TOKENISED = {"medmentions", "craft", "bionlp11id"}


@dataclass(frozen=True)
class Mixture:
    corpora: dict[str, list[Document]]
    texts: list[Document]  # Unlabelled.
    kinds: list[Kind]
    terms: dict[str, list[str]]
    evaluation: EvaluationText
    left_out: dict[str, int]  # Documents of each corpus that hold evaluation text.

    @classmethod
    def read(cls, folder: Path, evaluation_texts: list[str]) -> "Mixture":
        vocabularies = read_vocabularies(folder / "vocabularies")
        found = read_corpora(folder / "pretrain")
        if missing := [name for name, documents in found.items() if not documents]:
            raise MedshotError(f"{folder / 'pretrain'}: no files of {', '.join(missing)}")

        held_out = found["maccrobat"][MACCROBAT_TRAINING_REPORTS:]
        del found["maccrobat"][MACCROBAT_TRAINING_REPORTS:]
        evaluation = EvaluationText(evaluation_texts + [document.text for document in held_out])
        corpora = {
            name: [document for document in documents if not evaluation.occurs_in(document.text)]
            for name, documents in found.items()
        }
        left_out = {name: len(found[name]) - len(corpora[name]) for name in found}

        terms = vocabularies.terms
        for kind, common in {"symptom": "symptom", "disease": "condition", "drug": "drug"}.items():
            terms[kind] += LEXICON[common]
        findings = {term.lower() for term in terms["symptom"] + terms["disease"]}
        corpora["maccrobat"] = [augment.joined(d, findings) for d in corpora["maccrobat"]]
        corpora["medmentions"], topics = with_topics(corpora["medmentions"], vocabularies.headings)
        kinds = [
            *listed_kinds([*corpora, *_GENERATED]),
            *semantic_kinds(folder / "pretrain/medmentions/SemGroups_2018.txt"),
            *topics,
        ]
        return cls(corpora, read_texts(folder / "text"), kinds, terms, evaluation, left_out)

    def fingerprint(self) -> int:
        """Changes when the corpora or the evaluation texts that they lose do."""
        texts = (document.text for document in chain(*self.corpora.values(), self.texts))
        return zlib.crc32("\0".join(texts).encode())

    def epoch(self, random: Random, unlabelled: bool = False) -> Iterator[tuple[str, Document]]:
        """Fresh documents with the names of their corpora, each checked as it will be read."""
        drawn = chain(self._draw(random), (("text", text) for text in self.texts if unlabelled))
        return (item for item in drawn if not self.evaluation.occurs_in(item[1].text))

    def batches(self, featuriser: Featuriser, seed: int, epoch: int) -> list[Callable[[], Batch]]:
        random = Random(f"{seed} {epoch}")
        groups = group_examples(self.epoch(random), featuriser, random, TOKENISED)
        return [
            partial(make_batch, *group, self.kinds, np.random.default_rng([seed, epoch, index]))
            for index, group in enumerate(groups)
        ]

    def _draw(self, random: Random) -> Iterator[tuple[str, Document]]:
        short = {kind: list(filter(_is_short, terms)) for kind, terms in self.terms.items()}
        generator = Generator(self._rare_words(short), random)
        for name, (rule, number) in _GENERATED.items():
            yield from ((name, generator.document(rule)) for _ in range(number))
        for name, documents in self.corpora.items():
            whole, share = divmod(_PASSES[name], 1)
            extra = random.sample(documents, round(share * len(documents)))
            for document in documents * int(whole) + extra:
                edits = augment.swaps(document, short, random)
                if name == "maccrobat":  # Identifiers in real prose, not only in invented prose.
                    places = [p for p in augment.clause_ends(document) if random.random() < 0.06]
                    edits += [(place, place, generator.document("aside")) for place in places]
                yield name, augment.edited(document, edits)

    def _rare_words(self, terms: dict[str, list[str]]) -> dict[str, list[str]]:
        def mentions(corpus: str, label: str) -> list[str]:
            spans = (span for document in self.corpora[corpus] for span in document.spans or ())
            texts = {s.text for s in spans if s.label == label and not s.fragments}
            return sorted(text for text in texts if _is_short(text))

        def lower(kind: str) -> list[str]:
            return [term.lower() for term in terms[kind]]

        return {
            "rare_drug": mentions("maccrobat", "Medication") * 4
            + mentions("chia", "Drug")
            + [name for name in terms["drug name"] if name.isalpha()],
            "rare_condition": terms["disease name"] + mentions("maccrobat", "Disease_disorder") * 4,
            "rare_symptom": lower("symptom"),
            "reaction": [text.lower() for text in mentions("tac", "AdverseReaction")],
            "rare_procedure": lower("surgery"),
            "rare_test": mentions("chia", "Measurement") + lower("test"),
            "rare_pathogen": terms["pathogen"],
            "rare_gene": terms["gene symbol"],
        }


def _is_short(term: str) -> bool:
    return 2 < len(term) < 40 and len(term.split(" ")) < 5 and term.isascii() and "\n" not in term
