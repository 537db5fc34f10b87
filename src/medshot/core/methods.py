"""The methods by name."""

from typing import NamedTuple

from medshot.core.errors import MedshotError


class Method(NamedTuple):
    summary: str
    paper: str
    location: str = ""  # Module and class, within medshot.methods.


METHODS = {
    "span": Method("Label vectors on Medshot's own encoder; the default", "This project"),
    "bert-linear": Method(
        "Fine-tuned BERT with a linear layer", "Devlin et al. 2019", "bert.BertLinear"
    ),
    "bert-crf": Method(
        "Fine-tuned BERT with a CRF", "Lafferty et al. 2001; Ge et al. 2022", "bert.BertCrf"
    ),
    "saner": Method("A Transformer augmented with similar words", "Nie et al. 2020", "saner.Saner"),
    "nnshot": Method(
        "The tag of the nearest example word", "Yang and Katiyar 2020", "nnshot.NNShot"
    ),
    "structshot": Method(
        "NNShot with Viterbi decoding", "Yang and Katiyar 2020", "structshot.StructShot"
    ),
    "fs-st": Method(
        "L-TapNet with collapsed dependency transfer", "Hou et al. 2020", "fsst.FewShotTagger"
    ),
    "protoner": Method(
        "A prototypical network for each label", "Fritzler et al. 2019", "protoner.ProtoNer"
    ),
    "rnn": Method("A plain recurrent tagger", "Elman 1990", "recurrent.Rnn"),
    "lstm": Method("A one-way LSTM tagger", "Hochreiter and Schmidhuber 1997", "recurrent.Lstm"),
    "bilstm": Method("A two-way LSTM tagger", "Graves and Schmidhuber 2005", "recurrent.BiLstm"),
    "transformer": Method(
        "A small Transformer, from scratch", "Vaswani et al. 2017", "transformer.Transformer"
    ),
}


def known_method(name: str) -> str:
    if name.lower() not in METHODS:
        raise MedshotError(f"no method is called {name}; choose from {', '.join(METHODS)}")
    return name.lower()
