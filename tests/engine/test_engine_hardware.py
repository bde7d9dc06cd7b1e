"""Device, precision and default model, on made-up machines."""

import subprocess
from types import SimpleNamespace

import pytest

from tugtest.errors import InputError
from tugtest.models.local import hardware


@pytest.fixture(autouse=True)
def plain_machine(monkeypatch):
    for name in ("TUGTEST_DEVICE", "TUGTEST_PRECISION", "CUDA_VISIBLE_DEVICES"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr(hardware, "_torch_has_cuda", lambda: False)
    monkeypatch.setattr(
        hardware, "platform", SimpleNamespace(system=lambda: "Linux", machine=lambda: "x86_64")
    )


@pytest.mark.parametrize(("flags", "precision"), [("avx2 f16c", "float32"), ("avx2 avx512_bf16", "bfloat16")])
def test_a_cpu_uses_bfloat16_only_if_it_has_it(monkeypatch, flags, precision):
    monkeypatch.setattr(hardware, "_cpu_info", lambda: f"model name\t: Chip 9\nflags\t: {flags}\n")
    assert hardware.device_summary().startswith("CPU (Chip 9, ")
    assert hardware.choose_precision(hardware.choose_device()) == precision
    assert hardware.default_model() == "HuggingFaceTB/SmolLM2-360M-Instruct"


@pytest.mark.parametrize(
    ("card", "precision", "model"),
    [
        ("Big, 24564, 1000, 8.9", "bfloat16", "Qwen/Qwen3-4B"),
        ("Old, 8192, 8000, 7.5", "float16", "Qwen/Qwen3-1.7B"),
        ("Small, 4096, 4000, 8.6", "bfloat16", "HuggingFaceTB/SmolLM2-360M-Instruct"),
    ],
)
def test_the_default_model_is_the_largest_that_the_gpu_holds(monkeypatch, card, precision, model):
    monkeypatch.setattr(hardware, "_torch_has_cuda", lambda: True)
    monkeypatch.setattr(subprocess, "run", lambda *_, **__: SimpleNamespace(stdout=f"{card}\n"))
    assert hardware.choose_device() == "cuda"
    assert (hardware.choose_precision("cuda"), hardware.default_model()) == (precision, model)


def test_apple_silicon_uses_its_gpu(monkeypatch):
    monkeypatch.setattr(
        hardware, "platform", SimpleNamespace(system=lambda: "Darwin", machine=lambda: "arm64")
    )
    assert hardware.choose_device() == "mps"


def test_the_environment_overrides_auto_and_an_argument_overrides_both(monkeypatch):
    monkeypatch.setenv("TUGTEST_DEVICE", "cuda:1")
    monkeypatch.setenv("TUGTEST_PRECISION", "float16")
    assert (hardware.choose_device(), hardware.choose_precision("cpu")) == ("cuda:1", "float16")
    assert (hardware.choose_device("cpu"), hardware.choose_precision("cpu", "float32")) == ("cpu", "float32")


@pytest.mark.parametrize("variable", ["TUGTEST_DEVICE", "TUGTEST_PRECISION"])
def test_an_unknown_choice_is_named(monkeypatch, variable):
    monkeypatch.setenv(variable, "fast")
    with pytest.raises(InputError, match='"fast" is not a'):
        hardware.device_summary()


@pytest.mark.parametrize(
    ("folder", "limit", "usage"),
    [(".", "memory.max", "memory.current"), ("memory", "memory.limit_in_bytes", "memory.usage_in_bytes")],
)
def test_a_containers_limit_counts_and_its_cached_files_do_not(monkeypatch, tmp_path, folder, limit, usage):
    (tmp_path / folder).mkdir(exist_ok=True)
    for name, text in {
        limit: "9000\n",
        usage: "7000\n",
        "memory.stat": "anon 4000\ninactive_file 3000\n",
    }.items():
        (tmp_path / folder / name).write_text(text)
    monkeypatch.setattr(hardware, "_CGROUPS", tmp_path)
    assert hardware.free_memory("cpu") == 5000
