"""A folder of files to a tokenizer and a network, with every failure put in words."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from transformers import AutoConfig, AutoModelForCausalLM, AutoTokenizer
from transformers.utils import logging

from tugtest.errors import ModelError
from tugtest.models.local.engine import is_out_of_memory
from tugtest.models.local.hardware import cpu_has
from tugtest.models.local.widening import widen_products

_SAFELY = {"local_files_only": True, "trust_remote_code": False}
_ELSEWHERE = "Choose another model, or run this one in a server and use server:MODEL@URL."


def load_tokenizer(name: str, folder: Path) -> Any:
    with _explained(name):
        # A model that can't run is refused here, before its weights are downloaded.
        AutoConfig.from_pretrained(folder, **_SAFELY)
        tokenizer = AutoTokenizer.from_pretrained(folder, **_SAFELY)
    if not hasattr(tokenizer, "backend_tokenizer"):
        raise ModelError(f"{name} has no tokenizer in the tokenizer.json format. {_ELSEWHERE}")
    return tokenizer


def load_network(name: str, folder: Path, device: str, precision: str) -> Any:
    with _explained(name):
        network, report = AutoModelForCausalLM.from_pretrained(
            folder, dtype=getattr(torch, precision), device_map=device, output_loading_info=True, **_SAFELY
        )
    if report["missing_keys"]:
        # transformers would fill them with random numbers.
        raise ModelError(
            f"The files of {name} lack weights such as {min(report['missing_keys'])}. {_ELSEWHERE}"
        )
    if device == "cpu" and not cpu_has(precision):
        widen_products(network)
    return network.eval()


def check_device(device: str) -> None:
    kind, _, index = device.partition(":")
    counts = {"cpu": 1, "cuda": torch.cuda.device_count(), "mps": int(torch.backends.mps.is_available())}
    if int(index or 0) >= counts[kind]:
        raise ModelError(
            f"torch {torch.__version__} can't use the device {device}. Install a build of torch that suits "
            "the GPU and its driver, or set TUGTEST_DEVICE=cpu."
        )


def release_device_memory(device: str) -> None:
    if device != "cpu":
        getattr(torch, device.partition(":")[0]).empty_cache()


@contextmanager
def _explained(name: str) -> Iterator[None]:
    logging.disable_progress_bar()
    try:
        yield
    except Exception as error:
        if is_out_of_memory(error):
            raise
        if "trust_remote_code" in str(error):
            raise ModelError(
                f"{name} needs code of its own, which Tugtest never runs. {_ELSEWHERE}"
            ) from error
        cause = str(error).strip().partition("\n")[0]
        raise ModelError(f"{name} can't be loaded as a chat model: {cause} {_ELSEWHERE}") from error
