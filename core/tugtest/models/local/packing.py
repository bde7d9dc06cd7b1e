"""Float32 arithmetic on a CPU, over weights that are stored in 16 bits, as most checkpoints' are.

A pass of a few tokens spends its time fetching weights. torch's FBGEMM kernel fetches half as many bytes,
and reads them in an order that is prepared once instead of in every product.
"""

from concurrent.futures import ThreadPoolExecutor

import torch

# Half the smallest step of float16. Only a bfloat16 weight under 2**-17 has to be rounded at all.
_LARGEST_CHANGE = 2**-25
# Rows to check at a time, which bounds the extra memory.
_ROWS = 64


class _PackedLinear(torch.nn.Module):
    def __init__(self, plain: torch.nn.Linear) -> None:
        super().__init__()
        self.in_features, self.out_features, self.bias = plain.in_features, plain.out_features, plain.bias
        self._packed = torch.ops.quantized.linear_prepack_fp16(plain.weight.data, plain.bias)

    def forward(self, input: torch.Tensor) -> torch.Tensor:
        return torch.ops.quantized.linear_dynamic_fp16(input, self._packed)

    @property
    def weight(self) -> torch.Tensor:
        """Slow, for the few architectures that look at a layer's weights."""
        return torch.ops.quantized.linear_unpack_fp16(self._packed)[0]


def pack_products(network: torch.nn.Module) -> None:
    """Layers stay as they are where packing would change their weights, or this torch can't pack."""
    if network.device.type != "cpu" or network.dtype != torch.float32 or not _torch_can_pack():
        return

    def pack(name: str) -> None:
        plain = network.get_submodule(name)
        if all(_fits_half(rows) for rows in plain.weight.data.split(_ROWS)):
            network.set_submodule(name, _PackedLinear(plain))

    names = [name for name, module in network.named_modules() if type(module) is torch.nn.Linear]
    with ThreadPoolExecutor(torch.get_num_threads(), initializer=torch.init_num_threads) as pool:
        list(pool.map(pack, names))


def _fits_half(weights: torch.Tensor) -> bool:
    return bool((weights.half() - weights).abs().max() <= _LARGEST_CHANGE)


def _torch_can_pack() -> bool:
    try:
        _PackedLinear(torch.nn.Linear(1, 1))(torch.ones(1, 1))
    except (AttributeError, RuntimeError):
        # The kernel needs an x86 CPU with AVX2.
        return False
    return True
