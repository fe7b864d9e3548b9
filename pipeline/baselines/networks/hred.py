"""The hierarchical recurrent encoder-decoder (Sordoni et al. 2015; Serban et al. 2016)."""

from torch import Tensor

from pipeline.baselines.networks.base import Context, Sizes
from pipeline.baselines.networks.recurrent import RecurrentEncoderDecoder
from pipeline.models.cells import RecurrentLayer


class HRED(RecurrentEncoderDecoder):
    """A token GRU sums up each turn, a context GRU reads those sums, and a GRU decodes from its state."""

    def __init__(self, sizes: Sizes) -> None:
        super().__init__(sizes, "gru")
        self.context_encoder = RecurrentLayer("gru", sizes.width, sizes.width)

    def summarise_history(self, context: Context) -> Tensor:
        turns = self.history_encoder(self.embedding(context.turns.flatten(0, 1)))  # (B·N, D)
        states, _ = self.context_encoder(turns.unflatten(0, context.turns.shape[:2]))  # (B, N, D)
        return states[:, -1]
