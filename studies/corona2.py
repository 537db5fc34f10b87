"""BERT's evaluation loss, F1 and token accuracy on Corona2, under five-fold cross-validation.

Usage: python studies/corona2.py DATA_FOLDER
"""

import sys
from pathlib import Path
from statistics import fmean, pstdev

import torch

import medshot
from medshot.methods.learning import as_corpus
from medshot.methods.model import TaggerModel
from medshot.methods.parts.tags import word_mask
from medshot.study.catalogue import public_corpus
from medshot.study.splits import Split, fold

FOLDS = 5


def measure(split: Split, epochs: int, seed: int) -> tuple[float, ...]:
    settings = {"epochs": epochs, "batch_size": 8}
    model = medshot.learn(split.train, method="bert-linear", settings=settings, seed=seed)
    assert isinstance(model, TaggerModel)
    tagger, test = model.tagger, as_corpus(split.test, model.labels).sentences
    words = [sentence.words for sentence in test]
    mask = word_mask(words, tagger.device)
    with torch.no_grad():
        loss, predicted = tagger(test), tagger.emissions(words).argmax(2)[mask]
    gold = tagger.tags.batch(test)[mask]
    accuracies = (100 * (gold == guess).float().mean().item() for guess in (predicted, 0))
    return loss.item(), 100 * medshot.evaluate(split.test, model).micro.f1, *accuracies


if __name__ == "__main__":
    corpus = public_corpus("corona2", Path(sys.argv[1]))
    print("| Epochs | Evaluation loss | Entity F1 | Token accuracy | Accuracy of answering O |")
    for epochs in (3, 5, 10):
        runs = [measure(fold(corpus, number, FOLDS), epochs, number) for number in range(FOLDS)]
        cells = [
            f"{fmean(column):.{digits}f} ± {pstdev(column):.{digits}f}"
            for column, digits in zip(zip(*runs, strict=True), (3, 1, 1, 1), strict=True)
        ]
        print(f"| {epochs} | {' | '.join(cells)} |", flush=True)
