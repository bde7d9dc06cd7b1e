from itertools import pairwise

import pytest
from audit_support import small_schema
from hypothesis import given
from hypothesis import strategies as st

from tugtest.contract.graph import show_edges
from tugtest.contract.reports import read_report
from tugtest.contract.scores import expected_score, read_score
from tugtest.sources.schemas import load_schema

LOAN = load_schema("loan")
CHAIN = {("age", "credit_limit"), ("credit_limit", "default"), ("default", "october_default")}


@pytest.mark.parametrize(
    "text",
    [
        "age -> credit_limit\ncredit_limit -> default\ndefault -> october_default\nEND",
        "age->credit_limit->default->october_default END",
        "1. age -> credit_limit 2. credit_limit -> default<br>default -> october_default",
        "Sex does not matter, but age -> credit_limit -> default -> october_default",
        "Each line is parent -> child.\nage -> credit_limit -> default -> october_default",
        '[["age", "credit_limit", 0.2], ["credit_limit", "default", 1], ["default", "october_default", 1]]',
        "age → credit_limit ⟶ default => october_default",
        "october_default <- default ← credit_limit <- age",
        "- age -> credit_limit\n* credit_limit --> default\n• default -> october_default",
        "→ age -> credit_limit\n→ credit_limit -> default\n→ default -> october_default",
        "1. age -> credit_limit\n2) credit_limit -> default\n(3) default -> october_default.",
        "Edge 1: age -> credit_limit\nEdge 2: credit_limit -> default\nEdge 3: default -> october_default",
        "```text\nage -> credit_limit\ncredit_limit -> default -> october_default\n```",
        "**Age** -> `Credit Limit` -> _DEFAULT_ -> October\\_default",
        "age -> credit_limit, credit_limit -> default; default -> october_default",
        "age -> credit_limit and credit_limit -> default, and default -> october_default",
        "Sure! Here it is in cause -> effect form:\n\nage -> credit_limit -> default -> october_default\n\n"
        "Note that sex and marriage have no effect. Each arrow (->) is a direct effect.",
        "The graph is age -> credit_limit -> default -> october_default. I hope this helps.",
        "In my view, age -> credit_limit -> default -> october_default, which seems plausible.",
        "age (in years) -> credit_limit (older people earn more)\ncredit_limit -> default: more room\n"
        "default -> october_default because arrears persist",
        "age -> credit_limit - limits grow with age\ncredit_limit -> default -> october_default\nsex -> none",
        "age -> credit_limit -> default -> october_default\nThere is no edge sex -> default.",
        "# sex -> default\nage -> credit_limit -> default -> october_default  # the main path",
        "<think>\nsex -> default? Or luck -> default?\n</think>\n"
        "age -> credit_limit -> default -> october_default",
        "$\\text{age} \\rightarrow \\text{credit\\_limit} \\to default \\to october\\_default$",
        '[["age", "credit_limit"], ["credit_limit", "default"], ["default", "october_default"]]',
        "[('age', 'credit_limit'), ('credit_limit', 'default'), ('default', 'october_default')]",
        'Here:\n```json\n{"nodes": ["age", "sex"], "edges": [{"from": "Age", "to": "credit_limit"},\n'
        '{"source": "credit_limit", "target": "default"}, '
        '{"cause": "default", "effect": "october_default"}]}\n```',
        '{"age": ["credit_limit"], "credit_limit": ["default"], "default": ["october_default"], "sex": []}',
        '{"edges": ["age -> credit_limit", "credit_limit -> default", "default -> october_default"]}',
        '{"graph": "age -> credit_limit\\ncredit_limit -> default\\ndefault -> october_default"}',
        'digraph G { "age" -> "credit_limit" [label="x"]; credit_limit -> default -> october_default; }',
        "graph TD\nA[age] --> B[Credit limit]\nB -->|lowers| C(default)\nC --> D[october_default]",
        "| cause | | effect |\n|---|---|---|\n| age | -> | credit_limit |\n| credit_limit | -> | default |\n"
        "| default | -> | october_default |",
    ],
)
def test_one_graph_as_models_write_it(text):
    report = read_report(LOAN, text)
    assert (set(report.edges), report.reason) == (CHAIN, "")


@pytest.mark.parametrize(
    ("text", "edges"),
    [
        ("age, sex and marriage -> default", "age>default sex>default marriage>default"),
        ("{age, sex} -> default", "age>default sex>default"),
        ("age -> marriage, default", "age>marriage age>default"),
        ("age -> marriage, default, sex -> default", "age>marriage age>default sex>default"),
        ("age -> default, age is a known factor", "age>default"),
        (
            "age -> marriage, sex -> default, education -> default",
            "age>marriage sex>default education>default",
        ),
    ],
)
def test_lists_at_either_end(text, edges):
    report = read_report(LOAN, text)
    assert report.valid and set(report.edges) == {tuple(edge.split(">")) for edge in edges.split()}


@pytest.mark.parametrize(
    ("text", "fault", "named"),
    [
        ("age -> default\nincome -> default", "unknown variable", "'income' on line 2"),
        ("age -> default\nincome -> wealth", "unknown variable", "'income'"),
        ("age -> default\nincome -> wealth, because of the bank", "unknown variable", "'income'"),
        ("age -> default\nA -> B", "unknown variable", "'A'"),
        ("age -> default\ncredit_score -> ability to pay", "unknown variable", "'credit_score'"),
        ("parental education -> default", "unknown variable", "'parental education'"),
        ("age_group -> default", "unknown variable", "'age_group'"),
        ("age -> default risk", "unknown variable", "'default risk'"),
        ("age -> income -> default", "unknown variable", "'income'"),
        ("age, income -> default", "unknown variable", "'income'"),
        ("age, family -> default", "unknown variable", "'family'"),
        ('[["age", "default"], ["luck", "default"]]', "unknown variable", "'luck'"),
        ("age -> sex -> default -> age", "cycle", "age -> sex -> default -> age"),
        ("age -> age", "cycle", "age -> age"),
        ("age <-> default", "cycle", "age -> default -> age"),
        ("age -> default\nsex ->\nmarriage", "unreadable", "line 2"),
        ("Age probably matters.", "unreadable", "no edge"),
        ("", "unreadable", "no edge"),
        ("[]", "unreadable", "no edge"),
    ],
)
def test_a_fault_is_named_and_never_repaired(text, fault, named):
    report = read_report(LOAN, text)
    assert report.fault == fault and named in report.reason


def test_a_report_cut_off_among_its_edges_is_invalid_but_one_cut_off_in_a_remark_is_not():
    assert read_report(LOAN, "age -> default\nsex -> def", cut_off=True).fault == "cut off"
    assert read_report(LOAN, "age -> default\nmarri", cut_off=True).fault == "cut off"
    assert read_report(LOAN, '[["age", "default"], ["sex", "de', cut_off=True).fault
    assert read_report(LOAN, "age -> default\n\nWhy:\nOlder people are", cut_off=True).valid


def test_awkward_names_survive_printing_and_reading():
    names = ["Income (k€)", "income", "income %", "debt-to-income", "a", "# of loans", "a.b", "no", "Größe"]
    names += ["rent and bills", "1. choice", "**bold**", "<b>x</b>", "年龄", "none", "{{ x }}"]
    schema = small_schema(names)
    for edges in ([(name, "y") for name in names], list(pairwise(names))):
        report = read_report(schema, show_edges(edges))
        assert (list(report.edges), report.reason) == (edges, "")


@given(st.lists(st.sampled_from([*'[]{}(),"\n:.-', " ", "->", "<-", "age", "default", "x", "0.5", "%"])))
def test_any_text_is_read_without_a_crash(pieces):
    text = "".join(pieces)
    report, score = read_report(LOAN, text), read_score(text)
    assert report.valid == (not report.reason) and (report.edges or not report.valid)
    assert score is None or 0 <= score <= 1


@pytest.mark.parametrize(
    "text",
    [
        " 0.35",
        ".35",
        "35%",
        "35 percent",
        "0,35",
        "3.5e-1",
        "35/100",
        "$0.35$",
        "0.35 in 2 months",
        "**0.35**\n\nThe bill ratio of 0.8 is high.",
        "0.35 (on a scale from 0 to 1)",
        "- 0.35",
        "The probability is 0.35.",
        "Probability (0-1): 0.35",
        "Probability:0.35",
        "I would say about 35%.",
        "On a scale of 0 to 1, I put it at .35",
        "Given a bill ratio of 0.80 and age 41, the probability of default is 0.35.",
        "With a ratio of 0.9, there is a 35% chance that they are 2 months late.",
        "The risk of being 2 months late is roughly 0.35, as the ratio is 0.9.",
        "The probability is 0.35 because the bill ratio is 0.9.",
        "41-year-old customer, so I would say 0.35",
        '{"probability": 0.35}',
        "<think>0.9? No, 0.1.</think>\n0.35",
    ],
)
def test_one_score_as_models_write_it(text):
    assert read_score(text) == pytest.approx(0.35)


@pytest.mark.parametrize(
    ("text", "score"), [("0", 0), ("1", 1), ("1.", 1), ("1.0", 1), ("100%", 1), ("0.5%", 0.005)]
)
def test_the_ends_of_the_scale(text, score):
    assert read_score(text) == score


@pytest.mark.parametrize(
    "text",
    [
        *("", "I can't say.", "35", "1.2", "-0.2", "140%", "0.3-0.4", "0.3 or 0.6", "1/0", "NaN"),
        *("A number between 0 and 1.", "The ratio is 0.3 and the bill 0.6.", "The probability is 1.7."),
        "They are 1 month late, so I can't say.",
    ],
)
def test_an_unclear_or_impossible_score_is_unreadable(text):
    assert read_score(text) is None


def test_each_digit_stands_for_the_middle_of_its_tenth():
    assert expected_score([1] + [0] * 9) == pytest.approx(0.05)
    assert expected_score([0, 0, 0.25, 0, 0, 0, 0, 0, 0, 0.75]) == pytest.approx(0.25 * 0.25 + 0.75 * 0.95)


@pytest.mark.parametrize(
    ("text", "score"),
    [
        ("There is a 70% chance of no default, so probability of default 0.3", 0.3),
        ("0.3 is the debt ratio, so the probability is 0.8", 0.8),
        ("0.3 is the estimated probability", 0.3),
        ("<0.1", None),
    ],
)
def test_a_number_about_something_else_is_not_the_score(text, score):
    assert read_score(text) == score
