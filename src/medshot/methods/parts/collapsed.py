"""Collapsed dependency transfer (Hou et al. 2020): one small table fills any BIO CRF."""

import torch
from torch import Tensor, nn

from medshot.methods.parts.crf import Transitions

# From O: to O, B, I. From B, and from I: to O, the same label's B and I, another's B and I.
_ROW_STARTS = (0, 3, 8)


class CollapsedTransitions(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.start, self.table, self.end = (nn.Parameter(0.1 * torch.randn(n)) for n in (3, 13, 3))

    def forward(self, n_labels: int, divide: bool) -> Transitions:
        """Copy each score to its tags, as the original code does, or share out its probability."""
        tags = [(0, -1), *((role, label) for label in range(n_labels) for role in (1, 2))]
        roles = torch.tensor([role for role, _ in tags], device=self.table.device)
        cells = [
            [
                _ROW_STARTS[role] + to_role + 2 * bool(role and to_role and label != to_label)
                for to_role, to_label in tags
            ]
            for role, label in tags
        ]
        parts = (self.start, roles), (self.table, roles.new_tensor(cells)), (self.end, roles)
        return Transitions(*(_divided(*part) if divide else part[0][part[1]] for part in parts))


def _divided(scores: Tensor, cells: Tensor) -> Tensor:
    sharers = (cells[..., :, None] == cells[..., None, :]).sum(-1)
    return (scores[cells] - sharers.log()).log_softmax(-1)
