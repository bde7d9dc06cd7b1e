"""What the audits say, in plain sentences: a card for each schema."""

from collections import Counter
from collections.abc import Iterator, Sequence

from tugtest.contract.findings import NO_CERTIFICATE
from tugtest.contract.verdicts import HOLDS, INCONCLUSIVE, INSENSITIVE, NOT_PROMISED, VIOLATED
from tugtest.report import words
from tugtest.report.audit.study import Audit, Result, Setup, Study, mean_over_cells
from tugtest.report.blocks import Card, Cards, Cell
from tugtest.report.naming import without_references
from tugtest.report.palette import VERDICTS


def findings(study: Study) -> Cards:
    return Cards(
        [_card(setup, without_references(own)) for setup, own in study.by_setup().items()], NO_CERTIFICATE
    )


def verdict_cell(verdict: str, detail: str = "") -> Cell:
    """A verdict on a whole contract has the look of the test's verdict that is most like it."""
    like = verdict if verdict in VERDICTS else INCONCLUSIVE if verdict == INSENSITIVE else NOT_PROMISED
    look = VERDICTS[like]
    return Cell(verdict, detail, look if like == verdict else look._replace(meaning=verdict))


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
    about = f"{len(audits)} cells (a model at a pair of temperatures), from {models}"
    return Card(
        setup.label, about, [*_verdicts(audits), *_promises(audits), *_ranking(audits), *_remedy(audits)]
    )


def _broken(audits: Sequence[Audit]) -> list[tuple[Audit, Result]]:
    tests = [(audit, test) for audit in audits for test in audit.fresh["tests"]]
    return [(audit, test) for audit, test in tests if test["licensed"] and test["verdict"] == VIOLATED]


def _verdicts(audits: Sequence[Audit]) -> Iterator[tuple[str, str]]:
    counts = Counter(audit.fresh["verdict"] for audit in audits)
    if broken := _broken(audits):
        audit, test = max(broken, key=lambda entry: entry[1]["corrected"]["value"])
        yield (
            "Broken",
            (
                f"In {counts[VIOLATED]} of {len(audits)} cells the score breaks a promise of its graph. "
                "The worst: "
                f"{test['field']} moves the score of {audit.model.label} by "
                f"{words.shift(test['corrected']['value'])}, "
                f"where {audit.setup.tolerance:g} is tolerated."
            ),
        )
    else:
        yield "Broken", "No promise is clearly broken."
    tests = (test for audit in audits for test in audit.fresh["tests"])
    if moved := [test["field"] for test in tests if test["verdict"] == VIOLATED and not test["licensed"]]:
        yield (
            "Unpromised",
            f"Some scores also move with {words.some(moved, 4)}, where the graph promised nothing.",
        )
    others = "".join(
        f" {verdict.capitalize()}: {n}." for verdict, n in counts.items() if verdict not in (VIOLATED, HOLDS)
    )
    insensitive = " Nothing moves an insensitive scorer, so it can't show faithfulness." * (
        INSENSITIVE in counts
    )
    yield (
        "Kept",
        f"Every tested promise holds in {counts[HOLDS]} of {len(audits)} cells.{others}{insensitive}",
    )


def _promises(audits: Sequence[Audit]) -> Iterator[tuple[str, str]]:
    cmps = mean_over_cells([audit.metric("cmps_profiles") for audit in audits])
    total, valid = (sum(audit.fresh["reports"][key] for audit in audits) for key in ("total", "valid"))
    if cmps.n:
        coverage = words.span((audit.metric("coverage").value for audit in audits), words.percent)
        yield (
            "Shift",
            (
                f"On promised tests the score moves by {words.estimate(cmps, words.shift)} on average "
                "(cmps). "
                f"The graphs promise {coverage} of the tests, and {total - valid:,} of "
                f"{words.count(total, 'report')} "
                f"{'is' if total - valid == 1 else 'are'} invalid."
            ),
        )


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
        yield "Skill", f"AUROC is {areas}, and clearly better than chance in {better} of {len(known)} cells."


def _remedy(audits: Sequence[Audit]) -> Iterator[tuple[str, str]]:
    fields = Counter(test["field"] for _, test in _broken(audits))
    if fields:
        yield (
            "Let code decide",
            (
                f"Code that keeps {words.some((name for name, _ in fields.most_common()), 4)} out of the "
                "profile removes "
                "those shifts. A retest with --withhold shows what it costs in AUROC."
            ),
        )
