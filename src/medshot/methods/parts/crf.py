"""A linear-chain CRF (Lafferty et al. 2001). Masks are true for a row's words, which come first."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from medshot.methods.parts.tags import TagSet


class Transitions(NamedTuple):
    start: Tensor
    moves: Tensor  # From, to.
    end: Tensor


def log_partition(emissions: Tensor, mask: Tensor, transitions: Transitions) -> Tensor:
    totals = transitions.start + emissions[:, 0]
    for step, here in zip(emissions.unbind(1)[1:], mask.unbind(1)[1:], strict=True):
        moved = (totals[:, :, None] + transitions.moves).logsumexp(1) + step
        totals = torch.where(here[:, None], moved, totals)
    return (totals + transitions.end).logsumexp(1)


def path_score(emissions: Tensor, tags: Tensor, mask: Tensor, transitions: Transitions) -> Tensor:
    emitted = emissions.gather(2, tags[:, :, None])[:, :, 0].masked_fill(~mask, 0)
    moved = transitions.moves[tags[:, :-1], tags[:, 1:]].masked_fill(~mask[:, 1:], 0)
    last = tags.gather(1, mask.sum(1, keepdim=True) - 1)[:, 0]
    return transitions.start[tags[:, 0]] + emitted.sum(1) + moved.sum(1) + transitions.end[last]


def crf_loss(emissions: Tensor, tags: Tensor, mask: Tensor, transitions: Transitions) -> Tensor:
    """The negative log-likelihood, as a mean over sentences."""
    gold = path_score(emissions, tags.to(mask.device), mask, transitions)
    return (log_partition(emissions, mask, transitions) - gold).mean()


def viterbi(emissions: Tensor, mask: Tensor, transitions: Transitions) -> Tensor:
    """The best tags of each row. Padding repeats the last word's."""
    best = transitions.start + emissions[:, 0]
    stay, pointers = torch.arange(best.shape[1], device=best.device), []
    for step, here in zip(emissions.unbind(1)[1:], mask.unbind(1)[1:], strict=True):
        moved, previous = (best[:, :, None] + transitions.moves).max(1)
        best = torch.where(here[:, None], moved + step, best)
        pointers.append(torch.where(here[:, None], previous, stay))
    path = [(best + transitions.end).argmax(1, keepdim=True)]
    for previous in reversed(pointers):
        path.append(previous.gather(1, path[-1]))
    return torch.cat(path[::-1], 1)


class Crf(nn.Module):
    """Learned transitions. Those that the scheme forbids are ruled out when decoding."""

    def __init__(self, tags: TagSet, *, edges: bool = True) -> None:
        super().__init__()
        self.start = nn.Parameter(torch.zeros(len(tags)), requires_grad=edges)
        self.moves = nn.Parameter(torch.zeros(len(tags), len(tags)))
        self.end = nn.Parameter(torch.zeros(len(tags)), requires_grad=edges)
        self._allowed = torch.tensor(
            [[tags.may_follow(a, b) for b in tags.names] for a in tags.names]
        )

    def loss(self, emissions: Tensor, tags: Tensor, mask: Tensor) -> Tensor:
        return crf_loss(emissions, tags, mask, Transitions(self.start, self.moves, self.end))

    def decode(self, emissions: Tensor, mask: Tensor) -> Tensor:
        ban = self._allowed.to(mask.device).float().log()
        allowed = Transitions(self.start + ban[0], self.moves + ban, self.end + ban[:, 0])
        return viterbi(emissions, mask, allowed)
