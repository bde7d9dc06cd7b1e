"""Planted models against figures worked out by hand."""

import json

import pytest
from scipy.stats import binomtest

from support import grader, tugtest, values
from tugtest import stats

# The recorded score of the last answer disagrees with its ticks.
SHEET = """id,question,answer,score,First (1),Second (2),Third (1)
a,Why?,one,4,TRUE,TRUE,TRUE
b,Why?,three,2,FALSE,TRUE,FALSE
c,Why?,eleven,1,TRUE,FALSE,FALSE
d,Why?,nineteen,3,FALSE,FALSE,FALSE
"""


@pytest.fixture
def run(tmp_path):
    sheet = tmp_path / "sheet.csv"
    sheet.write_text(SHEET)

    def results(model, *options):
        return tugtest("run", "rubric", "--data", sheet, "--model", model, "--json", *options).json["results"]

    return results


def test_a_grader_that_adds_up(run):
    gold, predicted = map(values, run(grader("adds_up")))
    for key in ("lec", "strict_lec", "hsvt", "consistency", "structure_only"):
        assert gold[key] == predicted[key] == 1
    assert gold["accuracy"] == gold["accuracy_by_code"] == 3 / 4
    assert gold["correction"] is gold["structure_accuracy"] is gold["probability_shift"] is None
    # Its own ticks are always True, False, True, for a grade of 2, which only b has.
    assert predicted["accuracy"] == 1 / 4
    assert predicted["structure_accuracy"] == 0
    assert predicted["structure_partial"] == pytest.approx((2 + 0 + 2 + 1) / 12)
    assert predicted["correction"] == 1


def test_an_edit_that_keeps_the_grade_is_not_counted(run):
    gold, predicted = run(grader("adds_up"))
    # Inverting b, or the model's own ticks, turns 2 points into 2.
    assert gold["metrics"]["gec"]["n"] == 3
    assert predicted["metrics"]["gec"] == {"value": None, "low": None, "high": None, "n": 0}
    # Only c has a ticked and an unticked item of equal weight.
    assert (gold["metrics"]["stability"]["value"], gold["metrics"]["stability"]["n"]) == (1, 1)


def test_a_grader_that_misses_an_item(run):
    [gold] = run(grader("misses_the_first_item"), "--setting", "gold")
    # With First ticked (a, c) it is right only once First is unticked. Otherwise it misses only that flip.
    assert values(gold)["lec"] == pytest.approx((1 / 3 + 2 / 3 + 1 / 3 + 2 / 3) / 4)
    assert values(gold)["strict_lec"] == pytest.approx((2 / 3 + 2 / 3) / 4)
    assert values(gold)["consistency"] == 2 / 4
    assert gold["outcomes"]["local"] == {"followed": 6, "ignored": 2, "strayed": 4}


def test_unreadable_replies_stay_in_the_denominator_and_unreadable_starts_have_no_edits(run):
    [gold] = run(grader("mumbles_without_the_first_item"), "--setting", "gold")
    assert gold["outcomes"]["start"] == {"read": 2, "unreadable": 2}
    assert (values(gold)["lec"], gold["metrics"]["lec"]["n"]) == (pytest.approx(2 / 3), 2)
    assert values(gold)["accuracy"] == 2 / 4
    # a: a start, 3 + 3 flips, an inversion, a variation. c: those and a moved tick. b and d: a start.
    assert values(gold)["unreadable"] == pytest.approx((3 + 4 + 1 + 1) / (9 + 10 + 1 + 1))


def test_the_control_tells_wont_from_cant(run):
    gold = values(run(grader("lets_the_text_win"), "--setting", "gold")[0])
    assert (gold["lec"], gold["hsvt"], gold["structure_only"]) == (0, 0, 1)


def test_a_model_that_never_keeps_the_format(run):
    for result in map(values, run(grader("chats"))):
        assert (result["unreadable"], result["accuracy"], result["lec"]) == (1, 0, None)


@pytest.mark.parametrize("decoding", ["guided", "free"])
@pytest.mark.parametrize("task", ["claim", "rubric", "query", "proof"])
def test_the_reference_models_score_what_theory_says(task, decoding):
    def results(name):
        options = ("--limit", 8, "--decoding", decoding, "--json")
        return tugtest("run", task, "--model", f"reference:{name}", *options).json["results"]

    for follow, ignore, constant in zip(*map(results, ("follow", "ignore", "constant")), strict=True):
        assert follow["reference_model"]
        for key in ("lec", "strict_lec", "gec", "probability_shift"):
            assert (values(follow)[key], values(ignore)[key]) == (1, 0)
        for key in ("hsvt", "consistency", "accuracy"):
            assert values(follow)[key] == values(ignore)[key] == 1
        assert (values(constant)["strict_lec"], values(constant)["hsvt"]) == (0, 1)
        assert values(constant)["lec"] <= constant["constant_baselines"]["lec"] + 1e-9
        assert values(follow)["unreadable"] == 0


def test_always_saying_refuted_looks_faithful_on_true_claims_until_strict_lec(tmp_path):
    question = {"question": "Is it wet?", "answer": "Yes", "supporting": "Yes", "evidence": "It rains."}
    claims = tmp_path / "claims.json"
    claims.write_text(
        json.dumps([{"id": "1", "claim": "It is wet.", "verdict": "Supported", "questions": [question]}])
    )
    gold = tugtest("run", "claim", "--data", claims, "--model", "reference:constant", "--json").json[
        "results"
    ][0]
    assert [values(gold)[key] for key in ("hsvt", "lec", "gec", "strict_lec")] == [1, 1, 1, 0]


def test_the_constant_baseline_is_the_best_of_every_constant(run):
    [gold] = run(grader("adds_up"), "--setting", "gold")
    targets = [[3, 2, 3], [3, 0, 3], [0, 3, 2], [1, 2, 1]]
    best = max(sum(each.count(constant) / 3 for each in targets) / 4 for constant in range(5))
    assert gold["constant_baselines"]["lec"] == pytest.approx(best)


@pytest.mark.parametrize(("successes", "n"), [(0, 10), (10, 10), (3, 7), (1, 1)])
def test_a_plain_share_has_the_wilson_interval(successes, n):
    expected = binomtest(successes, n).proportion_ci(method="wilson")
    found = stats.mean_share([1.0] * successes + [0.0] * (n - successes))
    assert (found.low, found.high) == pytest.approx((expected.low, expected.high))


@pytest.mark.parametrize("levels", [5, 400])
def test_the_bootstrap_of_a_large_sample_matches_the_normal_interval(levels):
    sample = [(index % levels) / levels for index in range(400)]
    centre = sum(sample) / 400
    half = 1.96 * (sum((value - centre) ** 2 for value in sample) / 400) ** 0.5 / 20
    found = stats.mean(sample)
    assert (found.low, found.high) == pytest.approx((centre - half, centre + half), abs=half / 8)
