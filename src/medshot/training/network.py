"""The trainable span model. The run-time graphs are exported from these modules."""

import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers import PreTrainedModel

from medshot.span.features import N_FEATURES, USUAL_WIDTH

SPAN_WIDTH = 256
_PRIOR_LOGIT = -6.0  # Nearly every span is no entity, so training starts from there.


class SpanNetwork(nn.Module):
    """A vector for each span, from its two ends, its neighbours, its mean and its width."""

    def __init__(self, encoder: PreTrainedModel) -> None:
        super().__init__()
        hidden_width = encoder.config.hidden_size
        self.encoder = encoder
        self.traits = nn.Parameter(torch.zeros(N_FEATURES, hidden_width))
        self.roles = nn.Linear(hidden_width, 5 * SPAN_WIDTH)
        self.widths = nn.Parameter(torch.zeros(USUAL_WIDTH, SPAN_WIDTH))

    def forward(
        self,
        embeddings: Tensor,  # windows, pieces, hidden width
        word_of_piece: Tensor,  # windows, pieces
        traits: Tensor,  # windows, words, features
        first: Tensor,  # spans; counted through the words of all the windows
        last: Tensor,
        attention_mask: Tensor | None = None,
    ) -> Tensor:
        words = self.words(embeddings, word_of_piece, traits, attention_mask)
        opens, closes, inside, before, after = self.roles(words).flatten(0, 1).float().chunk(5, 1)
        opens = opens + torch.cat([before[:1], before[:-1]])
        closes = closes + torch.cat([after[1:], after[-1:]])
        totals = inside.cumsum(0)
        extra = last - first
        summed = totals.index_select(0, last) - totals.index_select(0, first - 1)
        spans = (
            opens.index_select(0, first)
            + closes.index_select(0, last)
            + summed * (1 / (extra + 1))[:, None]
            + self.widths.index_select(0, extra.clamp(max=USUAL_WIDTH - 1))
        )
        return functional.gelu(spans)

    def words(
        self, embeddings: Tensor, word_of_piece: Tensor, traits: Tensor, mask: Tensor | None
    ) -> Tensor:
        """The mean of each word's pieces after the encoder; zero for padding."""
        word_numbers = torch.arange(traits.shape[1], device=traits.device)
        member = (word_of_piece[:, None, :] == word_numbers[None, :, None]).float()
        inputs = embeddings + member.transpose(1, 2) @ (traits.float() @ self.traits)
        pieces: Tensor = self.encoder(inputs_embeds=inputs, attention_mask=mask)[0]
        return (member / member.sum(2, keepdim=True).clamp(min=1)) @ pieces


def span_logits(spans: Tensor, labels: Tensor) -> Tensor:
    """A label vector is a weight for each element of a span vector, and then a bias."""
    return functional.linear(spans, labels[:, :-1], labels[:, -1])


def blank_labels(count: int) -> Tensor:
    labels = 0.02 * torch.randn(count, SPAN_WIDTH + 1)
    labels[:, -1] = _PRIOR_LOGIT
    return labels


class NameNetwork(nn.Module):
    """A label vector from a label's name. The encoder stays as it was published."""

    def __init__(self, encoder: PreTrainedModel) -> None:
        super().__init__()
        self.encoder = encoder.requires_grad_(False)
        output = nn.Linear(512, SPAN_WIDTH + 1)
        with torch.no_grad():
            output.weight *= 0.1
            output.bias.zero_()[-1] = _PRIOR_LOGIT
        self.head = nn.Sequential(
            nn.Dropout(0.15), nn.Linear(encoder.config.hidden_size, 512), nn.GELU(), output
        )

    def meaning(self, embeddings: Tensor) -> Tensor:
        mean = self.encoder(inputs_embeds=embeddings)[0].mean(1)
        return functional.layer_norm(mean, mean.shape[-1:])

    def forward(self, embeddings: Tensor) -> Tensor:
        vector: Tensor = self.head(self.meaning(embeddings))
        return vector
