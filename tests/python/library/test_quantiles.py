"""Quantile metrics, through the public functions."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import facetlift
from validation import kind_experiments as designs
from validation import kinds


def analyze_events(quantile, **arms):
    """Each arm is its events' values and their units."""
    rows = [{"variation": name, **facetlift.quantile_moments(*arm, quantile)} for name, arm in arms.items()]
    return facetlift.analyze_experiment_by_group(pd.DataFrame(rows), control="A").table


def make_tied_events(twelves, size=4000):
    return np.where(np.arange(size) < twelves * size, 12, 13), np.arange(size)


def test_independent_events_have_the_textbook_error():
    size = 100_000
    values = stats.norm.ppf((np.arange(size) + 0.5) / size, 100, 10)
    table = analyze_events(0.9, A=(values, np.arange(size)), B=(1.02 * values, np.arange(size)))
    assert table["mean"][0] == np.quantile(values, 0.9, method="inverted_cdf")
    expected = np.sqrt(0.9 * 0.1 / size) / stats.norm.pdf(table["mean"][0], 100, 10)
    assert table["standard_error"][0] == pytest.approx(expected, rel=0.02)
    assert table.loc[1, ["kind", "quantile", "verdict"]].tolist() == ["quantile", 0.9, "better"]
    assert table["lift"][1] == pytest.approx(0.02)


def test_repeating_each_units_event_adds_no_precision():
    values, units = np.random.default_rng(0).lognormal(size=3000), np.arange(3000)
    table = analyze_events(0.95, A=(values, units), B=(np.repeat(values, 20), np.repeat(units, 20)))
    assert table["standard_error"][1] == pytest.approx(table["standard_error"][0], rel=0.01)


def test_jump_between_tied_values_needs_a_significant_rank_difference():
    by_chance = analyze_events(0.9, A=make_tied_events(0.905, 36_000), B=make_tied_events(0.897))
    real = analyze_events(0.9, A=make_tied_events(0.93), B=make_tied_events(0.87))
    same = analyze_events(0.9, A=make_tied_events(0.95), B=make_tied_events(0.97))
    assert by_chance.loc[1, ["difference", "verdict"]].tolist() == [1, "unclear"]
    assert real.loc[1, ["difference", "verdict"]].tolist() == [1, "better"]
    assert same.loc[1, ["difference", "verdict", "prob_beats_control"]].tolist() == [0, "unclear", 0.5]


def test_too_few_events_in_the_tail_or_none_at_all():
    arm = np.arange(1.0, 1001), np.arange(1000)
    assert analyze_events(0.99, A=arm, B=arm)["status"][1] == "low_data"
    assert analyze_events(0.95, A=arm, B=arm)["status"][1] == "ok"
    assert analyze_events(0.95, A=arm, B=([], []))["status"][1] == "no_data"
    assert analyze_events(0.5, A=arm, B=(arm[0], np.zeros(1000)))["status"][1] == "low_data"


def test_segments_are_pooled_and_never_added_up():
    random = np.random.default_rng(0)
    events = pd.DataFrame(
        {"unit": random.integers(0, 12_000, 60_000), "value": random.lognormal(5, 0.5, 60_000)}
    )
    events = events.assign(variation=np.where(events["unit"] % 2, "B", "A"), segment=events["unit"] % 3)
    events.loc[(events["variation"] == "B") & (events["segment"] == 0), "value"] *= 1.3
    frame = (
        pd.concat([events, events.assign(segment="all")])
        .groupby(["segment", "variation"])
        .apply(lambda own: pd.Series(facetlift.quantile_moments(own["value"], own["unit"], 0.95)))
        .reset_index()
        .assign(direction="decrease")
    )
    table = facetlift.analyze_experiment_by_group(frame, control="A").table
    table = table.query("variation == 'B' and segment != 'all'").sort_values("segment")
    assert table["verdict"].tolist() == ["worse", "unclear", "unclear"]
    assert table["pooled_lift"].tolist() == pytest.approx([0.3, 0, 0], abs=0.04)
    assert table["contribution"].isna().all()
    with pytest.raises(facetlift.InputError, match="cannot be added up"):
        facetlift.analyze_experiment_by_group(frame.query("segment != 'all'"), control="A")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([1, 2], [1, 2], 95), "Use a fraction"),
        (([1, None], [1, 2], 0.5), "Entry 1 is nan"),
        (([1, 2], [1, None], 0.5), "Entry 1 has no id"),
        (([1, 2, 3], [1, 2], 0.5), "equally long"),
    ],
)
def test_invalid_events_raise_input_error(arguments, message):
    with pytest.raises(facetlift.InputError, match=message):
        facetlift.quantile_moments(*arguments)


@pytest.mark.parametrize(
    ("design", "share"), [(designs.build_latency(0.9), 0.5), (designs.build_tied_latency(0.9, 0.015), 0.1)]
)
def test_coverage_and_false_verdicts(design, share):
    shares = kinds.simulate_single_look(design, 3000, share, runs=300)
    assert shares["ok"] > 0.5
    assert shares[["mean", "difference", "lift"]].min() >= 0.93
    assert shares["better"] + shares["worse"] <= 0.05


def test_a_small_shift_of_a_narrow_distribution_is_detected():
    unit_ids = np.arange(10_000)
    values = stats.norm.ppf((unit_ids + 0.5) / 10_000, 1000, 5)
    table = analyze_events(0.5, A=(values, unit_ids), B=(values + 3, unit_ids))
    assert table["verdict"][1] == "better"
    assert table["standard_error"].tolist() == pytest.approx([5 * np.sqrt(np.pi / 2) / 100] * 2, rel=0.01)


@pytest.mark.parametrize("quantile", [0.8, 0.9])
def test_standard_error_matches_a_bootstrap_by_unit(quantile):
    random, unit_count, ratios = np.random.default_rng(0), 500, []
    for _ in range(20):
        unit_ids = np.repeat(np.arange(unit_count), 1 + random.poisson(2, unit_count))
        values = np.exp(random.normal(0, 0.6, unit_count)[unit_ids] + random.normal(0, 0.8, len(unit_ids)))
        order = np.argsort(values)
        weights = random.multinomial(unit_count, np.full(unit_count, 1 / unit_count), 200)
        cumulative = weights[:, unit_ids[order]].cumsum(axis=1)
        resampled = values[order][(cumulative < quantile * cumulative[:, -1:]).sum(axis=1)]
        ratios.append(
            facetlift.quantile_moments(values, unit_ids, quantile)["quantile_error"] / resampled.std()
        )
    assert np.mean(ratios) == pytest.approx(1, abs=0.1)


def test_a_gap_beside_the_quantile_is_no_verdict():
    """The arms' shares of slow events, 9.8% and 10.8%, differ by 1.5 standard errors."""
    unit_ids = np.arange(4000)
    control, treatment = (100 + unit_ids / 1000 + 900 * (unit_ids >= start) for start in (3608, 3568))
    row = analyze_events(0.9, A=(control, unit_ids), B=(treatment, unit_ids)).iloc[1]
    assert (row["difference"], row["verdict"]) == (pytest.approx(900), "unclear")
