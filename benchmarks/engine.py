"""The local engine against plain `generate` on the rubric samples: same weights, threads and prompts.

    python benchmarks/engine.py [--model M] [--examples N] [--only WORK] [--random-weights]

The two sides take turns, example by example, and no reply is cached. Run it on a quiet machine.
"""

import re
import statistics
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple, TypeVar

import click
import psutil

from tugtest.mediation.asking import Asking
from tugtest.mediation.probes import DEFAULT_EDITS, all_probes, probe_request
from tugtest.mediation.start import reference_start
from tugtest.models.base import Request
from tugtest.models.local import hardware, hub
from tugtest.models.local.model import LocalModel
from tugtest.sources.examples import read_examples
from tugtest.tasks.base import Unreadable
from tugtest.tasks.registry import load_task

Result = TypeVar("Result")


class Case(NamedTuple):
    input: Any
    structure: Request
    # The gold structure's answer first, then its probes.
    answers: list[Request]
    edits: list[Request]


class Trial(NamedTuple):
    engine_seconds: float
    plain_seconds: float
    # For each reply, whether both sides wrote the same.
    same: list[bool]


def rubric_cases(asking: Asking, count: int) -> list[Case]:
    """Spread over the samples, so that every question is among them."""
    dataset = read_examples(asking.task, None)
    cases = []
    for position in dataset.usable[:: max(1, len(dataset.usable) // count)][:count]:
        example = dataset.examples[position]
        start = reference_start(asking, example)
        probes = all_probes(asking, start, dataset.siblings(position), 0, DEFAULT_EDITS)
        requests = [probe_request(asking, start, probe) for probe in probes]
        edits = [request for probe, request in zip(probes, requests, strict=True) if probe.kind == "local"]
        unedited = asking.answer_request(example.input, start.text + start.bridge, None)
        cases.append(
            Case(example.input, asking.structure_request(example.input, None), [unedited, *requests], edits)
        )
    return cases


def timed(work: Callable[..., Result], *arguments: Any) -> tuple[Result, float]:
    began = time.perf_counter()
    return work(*arguments), time.perf_counter() - began


def generate(model: LocalModel, requests: Sequence[Request]) -> list[str]:
    """The published method: one call, padded on the left. It stops where the engine would."""
    import torch

    network, vocabulary = model.engine().network, model.engine().vocabulary
    prompts = [vocabulary.prompt(request.messages, request.prefill) for request in requests]
    width, pad = max(map(len, prompts)), vocabulary.end_tokens[0]
    ids = torch.tensor([(pad,) * (width - len(own)) + own for own in prompts], device=network.device)
    mask = torch.tensor([[0] * (width - len(own)) + [1] * len(own) for own in prompts], device=network.device)

    def texts(sequences: Any) -> list[str]:
        return [vocabulary.text(tokens) for tokens in sequences[:, width:].tolist()]

    def stopped(sequences: Any, scores: Any, **_: Any) -> Any:
        found = [bool(re.search(requests[0].stop, text)) for text in texts(sequences)]
        return torch.tensor(found, device=network.device)

    options = {"do_sample": False, "repetition_penalty": 1.0, "stopping_criteria": [stopped]}
    ends = {"eos_token_id": vocabulary.end_tokens, "pad_token_id": pad}
    return texts(
        network.generate(ids, attention_mask=mask, max_new_tokens=requests[0].max_tokens, **options, **ends)
    )


def trial(model: LocalModel, requests: Sequence[Request]) -> tuple[Trial, list[str]]:
    replies, engine_seconds = timed(model.answer_all, requests)
    texts, plain_seconds = timed(generate, model, requests)
    same = [reply.text == text for reply, text in zip(replies, texts, strict=True)]
    return Trial(engine_seconds, plain_seconds, same), texts


def gold(model: LocalModel, asking: Asking, case: Case) -> Iterator[Trial]:
    """All of an example's probes."""
    yield trial(model, case.answers)[0]


def predicted(model: LocalModel, asking: Asking, case: Case) -> Iterator[Trial]:
    """The model's own structure, written freely; counted only where it keeps the format."""
    result, [text] = trial(model, [case.structure])
    try:
        asking.task.parse(case.input, text)
    except Unreadable:
        return
    yield result


def edit(model: LocalModel, asking: Asking, case: Case) -> Iterator[Trial]:
    """Each flip of an example that is in the cache."""
    model.answer_all(case.answers[:1])
    for request in case.edits:
        yield trial(model, [request])[0]


def share_of_limit(model: LocalModel, cases: Sequence[Case]) -> float:
    """A gold batch's useful arithmetic, as a share of what plain matrix products do in the same time."""
    import torch

    engine = model.engine()
    layers = [layer for layer in engine.network.get_decoder().modules() if isinstance(layer, torch.nn.Linear)]
    rows = 512 if engine.network.device.type == "cpu" else 8192
    inputs = {layer.in_features: layer.weight.new_ones(rows, layer.in_features) for layer in layers}

    @torch.inference_mode()
    def multiply() -> float:
        for layer in layers:
            output = layer(inputs[layer.in_features])
        return float(output[0, 0])  # Waits for a GPU.

    seconds_a_token = min(timed(multiply)[1] for _ in range(3)) / rows
    before = engine.reader.computed
    _, seconds = timed(model.answer_all, [request for case in cases for request in case.answers])
    return (engine.reader.computed - before) * seconds_a_token / seconds


def with_random_weights(model: LocalModel) -> LocalModel:
    """The same shape and tokenizer, without downloading the weights."""
    import torch
    from transformers import AutoConfig, AutoModelForCausalLM, AutoTokenizer

    folder, details = hub.fetch(hub.describe(model.info.name), weights=False), model.info.details
    with torch.device(details["device"]):
        config = AutoConfig.from_pretrained(folder, trust_remote_code=False)
        network = AutoModelForCausalLM.from_config(config, dtype=getattr(torch, details["precision"]))
    tokenizer = AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
    return LocalModel._from_memory(network, tokenizer, name=f"{model.info.name} (random)", cache_bytes=2**31)


def summary(trials: Sequence[Trial]) -> str:
    if not trials:
        return "no structure kept the format"
    ratios = [each.plain_seconds / each.engine_seconds for each in trials]
    same = [agrees for each in trials for agrees in each.same]
    seconds = statistics.median(each.engine_seconds for each in trials)
    return (
        f"{statistics.median(ratios):.1f}x (from {min(ratios):.1f} to {max(ratios):.1f}, n={len(ratios)}), "
        f"engine {seconds:.2f} s, {sum(same)} of {len(same)} replies agree"
    )


COMPARISONS = {work.__name__: work for work in (gold, predicted, edit)}


@click.command(help=__doc__)
@click.option("--model", "name", default="HuggingFaceTB/SmolLM2-360M-Instruct", show_default=True)
@click.option("--examples", type=click.IntRange(min=1), default=8, show_default=True)
@click.option("--only", type=click.Choice([*COMPARISONS, "limit"]), multiple=True)
@click.option("--random-weights", is_flag=True)
def main(name: str, examples: int, only: Sequence[str], random_weights: bool) -> None:
    model = with_random_weights(LocalModel(name)) if random_weights else LocalModel(name)
    reader = model.engine().reader
    # Text alone, as in the published method: neither side is asked for probabilities.
    asking = replace(Asking.prepare(load_task("rubric")).for_model(model.info, "free"), scored=False)
    cases = rubric_cases(asking, examples)
    click.echo(f"{model.info.name}; {hardware.device_summary()}; {reader.path}")
    for work in only or [*COMPARISONS, "limit"]:
        reader.forget()
        if work == "limit":
            click.echo(f"limit      {share_of_limit(model, cases):.0%} of the matrix-multiply rate")
        else:
            trials = [each for case in cases for each in COMPARISONS[work](model, asking, case)]
            click.echo(f"{work:10} {summary(trials)}")
    click.echo(f"memory     {hardware.show_bytes(psutil.Process().memory_info().rss)} at the end")


if __name__ == "__main__":
    main()
