"""Sizes that suit a device. None of them changes an answer."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Tuning:
    # How many examples the runner should put in a call.
    concurrency: int
    # Tokens in a forward pass: at least this many where there are, and under twice as many.
    pass_tokens: int
    # What it costs to fetch a key for an attention block, in queries that attend to it.
    key_cost: int
    # What it costs to start an attention block, in pairs of a query and a key.
    block_cost: int
    # The most draft tokens to check in a pass, and whether to stop at the end of the line.
    draft_tokens: int
    draft_by_line: bool
    # The cache takes this share of the memory that is free once the model is loaded, up to this many bytes.
    cache_share: float
    cache_bytes: int


# A CPU pays for every token, and a GPU for every pass.
_CPU = Tuning(4, 192, 12, 3_000, 48, True, 0.4, 2**30)
_APPLE = Tuning(8, 512, 32, 200_000, 64, False, 0.3, 4 * 2**30)
_CUDA = Tuning(32, 2048, 64, 1_000_000, 128, False, 0.5, 32 * 2**30)


def tuning_for(device: str) -> Tuning:
    return {"cpu": _CPU, "mps": _APPLE}.get(device, _CUDA)
