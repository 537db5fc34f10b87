"""Lists of medical terms, from MeSH, DrugBank, HGNC and the OBO ontologies."""

import csv
import re
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from medshot.training.recipe.archives import member_text

_MESH_BRANCHES = {
    "symptom": ("C23.888",),
    "disease": ("C", "F03"),
    "gene": ("D08", "D12.776", "D12.644"),
    "drug class": ("D27",),
    "chemical": ("D01", "D02", "D03", "D04", "D06", "D09", "D10", "D12.125", "D13"),
    "cell": ("A11",),
    "anatomy": (*(f"A0{n}" for n in range(1, 10)), "A10", "A12", "A14", "A15", "A17"),
    "organism": ("B",),
    "procedure": ("E01", "E02", "E03", "E04"),
    "pathogen": ("B03", "B04"),
    "test": ("E01.370",),
    "surgery": ("E04",),
}


@dataclass(frozen=True)
class Heading:
    """A MeSH descriptor."""

    names: list[str]
    tree_numbers: list[str]


@dataclass(frozen=True)
class Vocabularies:
    terms: dict[str, list[str]]
    headings: list[Heading]


def read_vocabularies(folder: Path) -> Vocabularies:
    def table(archive: str, pattern: str, delimiter: str = "\t") -> list[list[str]]:
        lines = member_text(folder / f"{archive}.tar.gz", pattern).splitlines()
        return list(csv.reader(lines, delimiter=delimiter))[1:]

    def ontology(archive: str, pattern: str, prefix: str) -> list[str]:
        return _obo_names(member_text(folder / f"{archive}.tar.gz", pattern), prefix)

    trees = defaultdict(list)
    for key, _, number in table("mesh", "tree-numbers.tsv"):
        trees[key].append(number)
    headings = [
        # Inverted synonyms, such as "Pain, Chest", are not how anyone writes.
        Heading([n for n in [name, *"".join(rest).split("|")] if n and ", " not in n], trees[key])
        for key, name, *rest in table("mesh", "mesh_id_label_mappings.tsv")
    ]
    terms: dict[str, list[str]] = defaultdict(list)
    for kind, branches in _MESH_BRANCHES.items():
        for heading in headings:
            if any(number.startswith(branches) for number in heading.tree_numbers):
                terms[kind] += heading.names
    for row in table("drugbank-vocab", "*.csv", ","):
        terms["drug"] += [row[2], *row[5].split(" | ")]
        terms["drug name"].append(row[2].lower())
    for row in table("hgnc", "*.tsv"):
        if row[3] == "Approved":
            terms["gene"] += [row[1], row[2], *row[4].split(", ")]
            terms["gene symbol"].append(row[1])
    terms["disease name"] = [row[1] for row in table("doid", "HumanDO.tsv")]
    terms["disease"] += terms["disease name"] + [
        row[1]
        for row in table("mondo", "class-stats.tsv")
        if row[0].startswith("MONDO") and not row[1].startswith("obsolete")
    ]
    terms["symptom"] += ontology("symp", "symp.obo", "SYMP")
    terms["anatomy"] += ontology("obo-slices", "uberon*.obo", "UBERON")
    terms["cell"] += ontology("obo-slices", "cl_*.obo", "CL")
    terms["chemical"] += ontology("obo-slices", "chebi*.obo", "CHEBI")
    terms["organism"] += ontology("obo-slices", "ncbitaxon*.obo", "NCBITaxon")
    return Vocabularies(
        {kind: sorted(set(names) - {""}) for kind, names in terms.items()}, headings
    )


def _obo_names(text: str, prefix: str) -> list[str]:
    return [
        name or synonym
        for stanza in text.split("[Term]\n")
        if stanza.startswith(f"id: {prefix}:") and "is_obsolete: true" not in stanza
        for name, synonym in re.findall(r'^name: (.+)|^synonym: "(.+?)" EXACT', stanza, re.M)
    ]
