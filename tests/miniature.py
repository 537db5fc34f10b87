"""A tiny encoder, and invented stand-ins for the public corpora in their published layouts."""

import gzip
import shutil
import string
from pathlib import Path
from tempfile import TemporaryDirectory

import torch
from transformers import BertConfig, BertModel, BertTokenizer

LEAKED = (
    "Apixaban was stopped on the third day since the platelet count had fallen again overnight."
)


def make_encoder(folder):
    characters = string.ascii_lowercase + string.digits + string.punctuation
    words = ["aspirin", "start", "daily", "the", "with", "patient"]
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *characters, *words]
    pieces += [f"##{character}" for character in characters]
    BertTokenizer({piece: n for n, piece in enumerate(pieces)}).save_pretrained(folder)
    torch.manual_seed(0)
    sizes = {"hidden_size": 32, "num_attention_heads": 2, "intermediate_size": 64}
    encoder = BertModel(BertConfig(vocab_size=len(pieces), num_hidden_layers=1, **sizes))
    for parameter in encoder.parameters():
        parameter.data += 0.05 * torch.randn_like(parameter)
    encoder.save_pretrained(folder)


def _brat(count, label):
    files = {f"{n:03}.txt": f"Report {n}: start aspirin." for n in range(count)}
    for name, text in list(files.items()):
        at = text.index("aspirin")
        files[name.replace("txt", "ann")] = f"T1\t{label} {at} {at + 7}\taspirin\n"
    return files


_CONLL = "Start\tO\naspirin\tB-T121\n"
_PUBTATOR = "1|t|Start aspirin.\n1\t6\t13\taspirin\tChemical\n\n"
_FILES = {
    "pretrain/medmentions/dev.conll.gz": _CONLL,
    "pretrain/medmentions/SemGroups_2018.txt": "CHEM|Chemicals & Drugs|T121|Substance\n",
    "pretrain/craft/train.tsv.gz": _CONLL,
    "pretrain/bionlp11id/train.tsv.gz": _CONLL,
    "pretrain/aioner/DrugProt.PubTator.gz": f"{_PUBTATOR}2|t|Case. {LEAKED.upper()}\n",
    "pretrain/aioner/NLMchem.PubTator.gz": _PUBTATOR,
    "pretrain/aioner/NLMgene.PubTator.gz": _PUBTATOR,
    "pretrain/aioner/Linnaeus.PubTator.gz": _PUBTATOR,
    "pretrain/maccrobat/dataset.tar.gz": _brat(152, "Medication"),
    "pretrain/chia/chia_without_scope.zip": _brat(2, "Drug"),
    "pretrain/lct/nic.tar.gz": _brat(2, "Drug"),
    "pretrain/tac2017-adr/TAC2017.tar.gz": {
        "a.xml": '<Label><Section id="S1">Causes rash.</Section>'
        '<Mention section="S1" type="AdverseReaction" start="7" len="4"/></Label>'
    },
    "text/aci-bench.tar.gz": {"a.csv": "dialogue,note\nHello.,Start aspirin daily.\n"},
    "text/medquad.tar.gz": {
        "a.xml": f"<D><Answer>Gout hurts.</Answer><Answer>{LEAKED}</Answer></D>"
    },
    "vocabularies/mesh.tar.gz": {
        "mesh_id_label_mappings.tsv": "D1\tCough\t\nD2\tListeria\t\nD3\tSuture\t\nD4\tBiopsy\t",
        "tree-numbers.tsv": "id\tname\tnumber\nD1\t\tC23.888\nD2\t\tB03\nD3\t\tE04\nD4\t\tE01.370\n"
        "D4\t\tD27",
    },
    "vocabularies/drugbank-vocab.tar.gz": {"v.csv": "header\nDB1,,Aspirin,,,ASA | Acetylin,\n"},
    "vocabularies/hgnc.tar.gz": {"h.tsv": "header\nHGNC:1\tABC1\ta gene\tApproved\t\n"},
    "vocabularies/doid.tar.gz": {"HumanDO.tsv": 'header\n"DOID:1"\t"gout"\n'},
    "vocabularies/mondo.tar.gz": {"class-stats.tsv": 'header\nMONDO:1\t"mumps"\n'},
    "vocabularies/symp.tar.gz": {"symp.obo": "[Term]\nid: SYMP:1\nname: ataxia\n"},
    "vocabularies/obo-slices.tar.gz": {
        f"{name}_import.obo": "" for name in ("uberon", "cl", "chebi", "ncbitaxon")
    },
}


def make_corpora(folder):
    for name, content in _FILES.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, str):
            path.write_bytes((gzip.compress if path.suffix == ".gz" else bytes)(content.encode()))
            continue
        with TemporaryDirectory() as members:
            for member, text in content.items():
                Path(members, member).write_text(text)
            kind = "zip" if path.suffix == ".zip" else "gztar"
            shutil.make_archive(path.parent / path.name.split(".")[0], kind, members)
