"""One network with a head after each block, which trains every depth at once."""

import torch
from torch import Tensor, nn

from trainers.models.network import Chain, Network, pool


class EveryDepth(nn.Module):
    def __init__(self, deepest: Chain) -> None:
        super().__init__()
        self.deepest = deepest
        early_heads = [nn.Linear(width, deepest.fc.out_features) for width in deepest.widths[:-1]]
        for head in early_heads:
            # Zeros draw no random numbers that the seed would have to cover.
            nn.init.zeros_(head.weight)
            nn.init.zeros_(head.bias)
        self.heads = nn.ModuleList([*early_heads, deepest.fc])

    def forward(self, images_nchw: Tensor) -> Tensor:
        """Logits, N×classes×depths."""
        features, logits = self.deepest.stem(images_nchw), []
        for block, head in zip(self.deepest.blocks(), self.heads, strict=True):
            features = block(features)
            logits.append(head(pool(features)))
        return torch.stack(logits, dim=2)

    def copy_into(self, cut: Network, depth: int) -> Network:
        """Give a shallower cut of the same family its blocks' weights and its head's."""
        head = self.heads[depth - 1].state_dict(prefix="fc.")
        weights = self.deepest.state_dict() | head
        cut.load_state_dict({name: weights[name] for name in cut.state_dict()})
        return cut
