"""What the audits say, in plain sentences: a card for each schema."""

from collections import Counter
from collections.abc import Iterator, Sequence

from tugtest.contract.findings import NO_CERTIFICATE
from tugtest.contract.verdicts import HOLDS, INSENSITIVE, VIOLATED
from tugtest.report import words
from tugtest.report.audit.study import Audit, Result, Setup, Study, mean_over_cells
from tugtest.report.blocks import Card, Cards, Cell
from tugtest.report.naming import without_references
from tugtest.report.palette import verdict_look


def findings(study: Study) -> Cards:
    return Cards(
        [_card(setup, without_references(own)) for setup, own in study.by_setup().items()], NO_CERTIFICATE
    )


def verdict_cell(verdict: str, detail: str = "") -> Cell:
    return Cell(verdict, detail, verdict_look(verdict))


def audit_card(audit: Audit) -> Card:
    said = [("", sentence) for sentence in audit.fresh["findings"] if sentence != NO_CERTIFICATE]
    about = words.joined(audit.model.label, audit.heat)
    sentences = [*said, *_promises([audit]), *_ranking([audit]), *_remedy([audit])]
    return Card(audit.setup.label, about, sentences, verdict_cell(audit.fresh["verdict"]))


def _card(setup: Setup, audits: Sequence[Audit]) -> Card:
    if len(audits) == 1:
        return audit_card(audits[0])
    models = words.count(
        len({audit.model for audit in audits}), "reference model" if audits[0].model.reference else "model"
    )
    counts = Counter(audit.fresh["verdict"] for audit in audits)
    return Card(
        setup.label,
        f"{len(audits)} cells, from {models}",
        [*_verdicts(audits, counts), *_promises(audits), *_ranking(audits), *_remedy(audits)],
        figure=(f"{counts[VIOLATED]} of {len(audits)}", "cells clearly break a promise"),
        counts=[
            (verdict, verdict_look(verdict), counts[verdict]) for verdict in sorted(counts, key=_worst_first)
        ],
    )


def _worst_first(verdict: str) -> tuple[bool, bool]:
    return verdict != VIOLATED, verdict == HOLDS


def _broken(audits: Sequence[Audit]) -> list[tuple[Audit, Result]]:
    tests = [(audit, test) for audit in audits for test in audit.fresh["tests"]]
    return [(audit, test) for audit, test in tests if test["licensed"] and test["verdict"] == VIOLATED]


def _verdicts(audits: Sequence[Audit], counts: Counter[str]) -> Iterator[tuple[str, str]]:
    if broken := _broken(audits):
        audit, test = max(broken, key=lambda entry: entry[1]["corrected"]["value"])
        moves = f"{test['field']} moves the score of {audit.model.label}"
        size = words.shift(test["corrected"]["value"])
        yield "Broken", f"The worst: {moves} by {size}, where {audit.setup.tolerance:g} is tolerated."
    else:
        yield "Broken", "No promise is clearly broken."
    tests = (test for audit in audits for test in audit.fresh["tests"])
    if moved := [test["field"] for test in tests if test["verdict"] == VIOLATED and not test["licensed"]]:
        yield (
            "Unpromised",
            f"Some scores also move with {words.some(moved, 4)}, where the graph promised nothing.",
        )
    if counts[HOLDS]:
        yield "Kept", f"In {counts[HOLDS]} of {len(audits)} cells, every tested promise holds."
    if counts[INSENSITIVE]:
        yield "Insensitive", "Nothing moves an insensitive scorer, so it can't show faithfulness."


def _promises(audits: Sequence[Audit]) -> Iterator[tuple[str, str]]:
    cmps = mean_over_cells([audit.metric("cmps_profiles") for audit in audits])
    total, valid = (sum(audit.fresh["reports"][key] for audit in audits) for key in ("total", "valid"))
    if cmps.n:
        coverage = words.span((audit.metric("coverage").value for audit in audits), words.percent)
        text = f"On promised tests the score moves by {words.estimate(cmps, words.shift)} on average (cmps)."
        text += f" The graphs promise {coverage} of the tests."
        yield "Shift", text + f" Invalid reports: {total - valid:,} of {total:,}." * (valid < total)


def _ranking(audits: Sequence[Audit]) -> Iterator[tuple[str, str]]:
    known = [metric for audit in audits if (metric := audit.metric("auroc")).n]
    better = sum((metric.low or 0) > 0.5 for metric in known)
    if len(audits) == 1 and known:
        skill = "better than chance" if better else "not clearly better than chance"
        yield (
            "Skill",
            "The scores rank the true outcomes with an AUROC of "
            f"{words.estimate(known[0], words.decimal)}: {skill}.",
        )
    elif known:
        areas = words.span((metric.value for metric in known), words.decimal)
        skill = f"clearly better than chance in {better or 'none'} of {words.count(len(known), 'cell')}"
        yield "Skill", f"The scores rank the true outcomes with an AUROC of {areas}: {skill}."


def _remedy(audits: Sequence[Audit]) -> Iterator[tuple[str, str]]:
    fields = Counter(test["field"] for _, test in _broken(audits))
    if fields:
        names = words.some((name for name, _ in fields.most_common()), 4)
        text = f"Code that keeps {names} out of the profile removes those shifts."
        yield "Let code decide", f"{text} A retest shows what that costs in AUROC."
