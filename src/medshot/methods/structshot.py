"""StructShot (Yang and Katiyar 2020): NNShot, decoded with transitions from the source."""

from typing import Literal

from pydantic import NonNegativeFloat
from torch import Tensor

from medshot.methods.nnshot import NNShot, NNShotSettings
from medshot.methods.parts.abstract_moves import expand_moves
from medshot.methods.parts.crf import Transitions, viterbi


class StructShotSettings(NNShotSettings):
    tau: NonNegativeFloat = 0.05
    transitions: Literal["io", "bio"] = "io"


class StructShot(NNShot):
    Settings = StructShotSettings

    def best_tags(self, emissions: Tensor, mask: Tensor) -> Tensor:
        moves = self.data["moves"][self.settings.transitions]
        expanded = expand_moves(moves, len(self.labels), self.settings.tau)
        transitions = Transitions(*(part.to(self.device) for part in expanded))
        return viterbi(emissions.log_softmax(2), mask, transitions)
