"""No reason contradicts itself, its row or the tables beside it, over varied simulated experiments."""

import doctest
import re

import numpy as np
import pandas as pd
import pytest
from library.experiments import Experiment, build_tables_with_settings, sum_segments

from facetlift import wording
from facetlift.decisions import rule
from facetlift.decisions.reasons import phrases

pytestmark = pytest.mark.filterwarnings("error", "ignore::ResourceWarning")

ARMS, PLATFORMS = ["old", "blue", "green"], {"web": 0.5, "app": 0.35, "tv": 0.1, "unknown": 0.05}
WARNINGS = ["stale_events", "multiple_variations", "duplicate_events", "rolled_out", "brand_new"]
OPENINGS = {
    "fix_data": "Fix the data",
    "review_guardrail": "Review a guardrail",
    "stop_harm": "Switch off |Do not ship ",
    "keep_running": "Keep running|Wait for",
    "ship_to_segments": r"Ship \w+ on ",
    "too_close": "Too close to call|Too little data to call",
    "ship": r"Ship \w+(:| as a best guess)",
    "keep_control": "Keep old",
}


def draw_experiment(rng: np.random.Generator) -> Experiment:
    def pick(*options):
        return options[rng.integers(len(options))]

    arms, units = ARMS[: pick(2, 2, 3)], pick(60, 3000, 30_000, 30_000, 300_000)

    def counts(rate: float, spread: float, between: float, size: float = 1) -> dict[str, dict[str, tuple]]:
        lifts = rng.normal(0, spread, len(arms)) + rng.normal(0, between, (len(PLATFORMS), len(arms)))
        sizes = [int(units * share * size) for share in PLATFORMS.values()]
        return {
            platform: {
                name: (rng.binomial(n, rate * np.exp(x)), n) for name, x in zip(arms, row, strict=True)
            }
            for platform, n, row in zip(PLATFORMS, sizes, lifts, strict=True)
        }

    platforms = counts(0.1, pick(0, 0.03, 0.15), pick(0, 0, 0.15))
    if rng.random() < 0.05:
        platforms["tv"]["blue"] = tuple(x // 2 for x in platforms["tv"]["blue"])
    is_pending = rng.random() < 0.08
    complaints = counts(pick(0.02, 0.02, 0.0001), pick(0, 0, 0.2), pick(0, 0, 0.2), not is_pending)
    age, window = pick(3, 8, 12.5, 21, 30), pick(0, 0, 2)
    ended = pick(None, None, 5, 18)
    return Experiment(
        sum_segments(platforms),
        platforms=platforms,
        guardrail=sum_segments(complaints),
        guardrail_platforms=complaints,
        guardrail_window_days=40 if is_pending else None,
        revenue={name: (10 * np.exp(rng.normal(0, pick(0, 0, 0.1))), 100, units) for name in arms},
        age=age,
        ended=ended,
        planned_days=pick(None, 21),
        window_days=window,
        pending=units // 5 if window and (ended is None or age < ended + window) else 0,
        direction=pick("increase", "increase", "decrease"),
        min_lift=pick(0, 0, 0, 0.02, -0.02),
        margin=pick(None, None, None, 0.2),
        prior_sd=pick(None, None, None, 0.02),
        error=pick(*[None] * 30, "sample_ratio", "brand_new"),
        findings=[{"check_name": pick(*WARNINGS), "message": "Look."}] if rng.random() < 0.1 else [],
    )


def draw_tables(count: int, seed: int) -> list[pd.DataFrame]:
    rng = np.random.default_rng(seed)
    return build_tables_with_settings(**{f"e{index}": draw_experiment(rng) for index in range(count)})


@pytest.fixture(scope="module")
def inputs():
    return draw_tables(1000, seed=0)


@pytest.fixture(scope="module")
def decided(inputs):
    table = rule.decisions(*inputs).set_index("experiment_id")
    assert table["action"].value_counts().reindex(OPENINGS).min() >= 20
    direction = inputs[1].query("metric == 'booking'").groupby("experiment_id")["direction"].first()
    return table.assign(sign=direction.map({"increase": 1, "decrease": -1}))


@pytest.fixture(scope="module")
def given(inputs, decided):
    """The posteriors of each variation that is advised for everyone."""
    advised = decided.loc[decided["action"] == "ship", ["variation", "reason"]]
    return inputs[1].merge(advised.reset_index())


def test_a_reason_is_two_to_four_whole_sentences_that_open_with_the_action(decided):
    for row in decided.itertuples():
        assert 2 <= len(re.findall(r"\.(?: |$)", row.reason)) <= 4, row.reason
        assert re.match(OPENINGS[row.action], row.reason), row.reason
        assert not re.search(r"\b(nan|None|inf)\b|–|  |\{", row.reason), row.reason


def select_rows(decided, mask):
    """Return the rows of `mask` as tuples, and fail if there are too few to test anything."""
    assert mask.sum() >= 5
    return list(decided[mask].itertuples())


def find_named_variations(decided, pattern):
    """Return (experiment, variation) for each match of `pattern`, and fail if there are too few."""
    matches = [
        (key, name) for key, reason in decided["reason"].items() for name in re.findall(pattern, reason)
    ]
    assert len(matches) >= 3, pattern
    return matches


def test_a_choice_is_worded_as_its_evidence_and_lift(decided):
    is_choice = decided["action"].isin(["ship", "keep_control"]) & decided["shrunk_lift"].notna()
    for row in select_rows(decided, is_choice):
        first, threshold = row.reason.split(". ")[0], row.sign * row.min_lift
        assert ("clearly" in first) == (row.evidence == "clear") == ("best guess" not in first), row.reason
        assert f"expect {wording.signed_percent(row.shrunk_lift)} " in row.reason
        assert (row.sign * (row.shrunk_lift - threshold) > 0) == (row.action == "ship")
        assert abs(row.prob_passes_break_even - 0.5) >= 0.4


def test_clear_evidence_excludes_the_break_even(decided):
    is_choice = decided["action"].isin(["ship", "keep_control", "too_close"])
    for row in select_rows(decided, is_choice & (decided["evidence"] == "clear")):
        assert row.action != "too_close"
        assert not row.shrunk_lift_lower <= row.sign * row.min_lift <= row.shrunk_lift_upper


@pytest.mark.parametrize(
    ("phrase", "actions_without"),
    [
        ("more conversions", ["too_close"]),
        ("fewer conversions", ["too_close"]),
        ("expect", ["too_close"]),
        ("You can stop", ["keep_running", "stop_harm", "review_guardrail"]),
        ("is final", ["keep_running", "stop_harm", "review_guardrail"]),
    ],
)
def test_a_phrase_is_absent_from_actions_that_contradict_it(decided, phrase, actions_without):
    for row in select_rows(decided, decided["reason"].str.contains(phrase)):
        assert row.action not in actions_without, row.reason


def test_keep_running_is_not_final_and_needs_no_action(decided):
    for row in select_rows(decided, decided["action"] == "keep_running"):
        assert not row.is_final and not row.needs_action
        assert pd.isna(row.days_to_decision) or row.days_to_decision > 0
        # These experiments have no history. `test_decisions` checks that a real jump uses this word.
        assert "jump" not in row.reason, row.reason


def test_statements_about_stopping_match_the_row(decided):
    for row in select_rows(decided, decided["reason"].str.contains("You can stop")):
        assert row.rollout_evsi <= row.evsi_threshold
        assert row.action == "ship_to_segments" or row.evsi <= row.evsi_threshold
    assert all(row.is_final for row in select_rows(decided, decided["reason"].str.contains("is final")))


def test_reason_names_every_worse_verdict_of_the_shipped_variation(given):
    worse = given[given["verdict"] == "worse"]
    assert worse["dimension"].nunique() == 2 and {"complaint", "revenue"} <= set(worse["metric"])
    named_whole = set(
        worse.loc[worse["dimension"] == "overall", ["experiment_id", "metric"]].itertuples(False)
    )
    for row in worse.itertuples():
        is_whole = (row.experiment_id, row.metric) in named_whole
        place = f"{row.metric} (" if is_whole else f"{row.metric} where platform is {row.segment} ("
        assert place in row.reason.partition("is clearly worse on")[2], row.reason


def test_nothing_ships_over_likely_harm(given, inputs):
    guardrails = given.query("metric == 'complaint' and dimension == 'overall' and status == 'ok'")
    plain = guardrails.merge(inputs[4][inputs[4]["margin"].isna()])
    assert len(plain) > 30 and (plain["prob_beats_control"] >= 0.025).all()
    bounded = guardrails.merge(inputs[4].dropna(subset="margin"))
    assert len(bounded) > 5 and (bounded["lift_upper"] < bounded["margin"] + 0.01).all()


def test_claims_in_the_reason_match_the_verdicts(decided, inputs):
    verdicts = inputs[1].query("dimension == 'overall'").set_index(["experiment_id", "metric", "variation"])
    for key, name in find_named_variations(decided, r"(\w+)(?:: it)? is clearly better than"):
        assert verdicts.loc[(key, "booking", name), "verdict"] == "better"
    for key, name in find_named_variations(decided, r"(\w+) may be just as good"):
        assert verdicts.loc[(key, "booking", name), "prob_best"] >= 0.1
    for row in select_rows(decided, decided["action"] == "stop_harm"):
        for name in row.harmful_variations.split(", "):
            assert "worse" in set(verdicts.loc[row.Index].xs(name, level="variation")["verdict"].dropna())
            assert name in row.reason.split(":")[0] and name != row.variation


def test_rollout_reason_matches_ab_rollouts(decided, inputs):
    plans = rule.rollouts(*inputs)
    assert set(plans["experiment_id"]) == set(decided.index[decided["action"] == "ship_to_segments"])
    for name, plan in plans.groupby("experiment_id"):
        row = decided.loc[name]
        assert plan["variation"].nunique() > 1 and plan["segment_share"].sum() == pytest.approx(1)
        assert f"Expect about {wording.signed_percent(row['rollout_lift'])} overall" in row["reason"]
        assert row["min_lift"] or row["sign"] * row["rollout_lift"] > max(row["sign"] * row["shrunk_lift"], 0)
        for variation, segments in plan.groupby("variation")["segment"]:
            assert f"{variation} on {phrases.join_items(segments)}" in row["reason"]


def test_every_warning_on_a_choice_is_named(decided, inputs):
    warned = inputs[3].query("severity == 'warning'").join(decided[["action", "reason"]], on="experiment_id")
    warned = warned[warned["action"].isin(["ship", "ship_to_segments", "keep_control", "review_guardrail"])]
    words = dict(
        zip(WARNINGS, ["stopped arriving", "more than one", "repeated", "rollout", "brand_new"], strict=True)
    )
    assert warned["check_name"].nunique() == 6
    for row in warned.itertuples():
        assert words.get(row.check_name, "imbalanced by platform") in row.reason


def test_phrases_doctests():
    outcome = doctest.testmod(phrases)
    assert outcome.attempted and not outcome.failed
