"""One audit as a findings memo: verdicts, the worst pairs, and what was not tested."""

from collections import Counter
from collections.abc import Iterator, Sequence

from tugtest.contract.findings import listed
from tugtest.contract.protocol import CONTROLS
from tugtest.contract.verdicts import INCONCLUSIVE, NOT_PROMISED, VIOLATED
from tugtest.report import words
from tugtest.report.audit.fields import deciding_tests, fields_table, tests_chart
from tugtest.report.audit.findings import audit_card
from tugtest.report.audit.pairs import Selection, pair_html
from tugtest.report.audit.study import Audit
from tugtest.report.blocks import Block, Cards, Listing, Table

_WORST_PAIRS = 6


def most_telling(audits: Sequence[Audit], count: int) -> list[Audit]:
    """The worst of each model on each schema, broken promises first."""

    def badness(audit: Audit) -> tuple[bool, bool, float]:
        return (
            not audit.model.reference,
            audit.fresh["verdict"] == VIOLATED,
            audit.metric("max_shift").value or 0,
        )

    if len(audits) > count:
        groups = words.grouped(audits, lambda audit: (audit.model, audit.setup))
        audits = [max(own, key=badness) for own in groups.values()]
    return sorted(audits, key=badness, reverse=True)[:count]


def memo(audit: Audit, with_card: bool) -> Iterator[Block]:
    if with_card:
        yield Cards([audit_card(audit)])
    yield fields_table(audit)
    yield from tests_chart(audit)
    # The broken promises, or else whatever comes nearest to one.
    tests = deciding_tests(audit)
    fields = [field for field, test in tests.items() if test["verdict"] == VIOLATED]
    fields = sorted(
        fields, key=lambda field: (not tests[field]["licensed"], -tests[field]["corrected"]["value"])
    )
    each = _WORST_PAIRS // max(1, len(fields[:3]))
    hits = [hit for field in fields[:3] for hit in Selection("", [audit], field).worst(each)]
    hits = [
        hit
        for hit in hits or Selection("", [audit], promised_only=True).worst(_WORST_PAIRS)
        if hit.pair.distance
    ]
    if hits:
        yield Listing(
            "The worst pairs", "Two profiles that differ in one field only.", [pair_html(hit) for hit in hits]
        )
    yield Table("What was audited", "", ["", ""], [*_scope(audit), *_commonest_graph(audit)])
    yield Table("What was not tested", "", ["What", "Why"], list(_not_tested(audit)))


def _scope(audit: Audit) -> Iterator[list[str]]:
    schema, about, reports = audit.schema, audit.description, audit.fresh["reports"]
    if schema.context:
        yield ["Decision", schema.context]
    yield ["Target", words.joined(schema.target, schema.target_description)]
    yield [
        "Data",
        " ".join(
            [
                f"{words.count(about['pairs'], 'case')} ({about['data']}), drawn with seed {about['seed']}.",
                *about["data_notes"],
            ]
        ),
    ]
    yield [
        "Scores",
        f"{about['score'].capitalize()}, {words.count(about['draws'], 'draw')} a prompt, with "
        f"{'the deployed' if schema.prompt else 'Tugtest’s'} prompt.",
    ]
    if schema.prompt:
        yield ["The deployed prompt", schema.prompt]
    if about["report_kind"] == "given":
        yield ["Graph", "Given by the auditor, and not reported by the model."]
    else:
        yield [
            "Graphs",
            f"{reports['valid']} valid of {reports['total']} {about['report_kind']} reports, "
            f"{reports['distinct']} distinct.",
        ]


def _commonest_graph(audit: Audit) -> Iterator[list[str]]:
    reports = (row for row in audit.parts["fresh"].rows() if row["kind"] == "report" and not row["fault"])
    graphs = Counter(tuple(sorted(map(" → ".join, row["edges"]))) for row in reports)
    for edges, _ in graphs.most_common(1):
        yield ["The commonest graph" if len(graphs) > 1 else "Its edges", "; ".join(edges) or "None."]


def _not_tested(audit: Audit) -> Iterator[list[str]]:
    tests, about = audit.fresh["tests"], audit.description
    if audit.withheld:
        yield [listed(audit.withheld), "Withheld from every profile."]
    if untested := [f"{test['field']} ({test['family']})" for test in tests if not test["pairs"]]:
        yield [
            listed(untested),
            "No usable pair: the field has one value only, is missing, or its scores could not be read.",
        ]
    reasons = {
        INCONCLUSIVE: "Measured, but these pairs can't settle it. Run again with more.",
        NOT_PROMISED: "Measured but not judged: no graph says that it is irrelevant.",
    }
    for verdict, reason in reasons.items():
        if fields := [field for field, test in deciding_tests(audit).items() if test["verdict"] == verdict]:
            yield [listed(fields), reason]
    if controls := [name for name in CONTROLS if name not in audit.results]:
        yield [f"The {listed(controls)} control{'s' * (len(controls) > 1)}", "Not run."]
    if not audit.metric("auroc").n:
        yield ["Whether the scores are any good", "AUROC takes readable scores for cases of both outcomes."]
    if about["synthetic"]:
        yield ["Real cases", "The data is synthetic."]
    if audit.parts["fresh"].status != "done":
        yield ["The rest of the cases", "The run is unfinished."]
    yield [
        "Columns outside the schema, proxies, and several fields changing at once",
        "A pair differs in one field of the schema.",
    ]
