"""The findings that come from counts, and the verdicts that they withhold."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from facetlift import analyze_experiment_by_group, schemas
from facetlift.analysis.health import findings
from validation.frames import FROM_DBT, frame


def make_counts(*units: int, **columns) -> pd.DataFrame:
    """Every variation doubles the control's rate, so a verdict is there unless it is withheld."""
    rates = np.where(np.arange(len(units)) > 0, 0.4, 0.2)
    return frame(units=np.array([units]), successes=(rates * units).astype(int), **columns)


def run_health_checks(data: pd.DataFrame, **options) -> tuple[list[tuple[str, str]], bool]:
    result = analyze_experiment_by_group(data, **options)
    found = list(zip(result.health["check_name"], result.health["severity"], strict=True))
    return found, result.table["verdict"].notna().any()


def test_an_empty_arm_counts():
    health = analyze_experiment_by_group(make_counts(30, 0, 30), weights="equal").health
    assert health["check_name"].tolist() == ["sample_ratio"]
    assert "p = 3.06e-07" in health["message"][0]
    assert health["affected_units"].tolist() == [60]
    assert health[["metric", "dimension"]].isna().all(axis=None)


def test_a_control_logged_as_a_float_is_shown_in_both_spellings_with_no_false_sample_ratio():
    health = findings(make_counts(0, 500, 500, weight=1).assign(variation=["0", "0.0", "1.0"]))
    assert health["check_name"].tolist() == ["missing_control"]
    assert "'0' is not '0.0'" in health["message"][0]
    assert findings(make_counts(0, 500, 900, weight=1))["check_name"].tolist() == [
        "missing_control",
        "sample_ratio",
    ]


def test_weights_decide_what_an_uneven_split_means():
    data, error = make_counts(9000, 1000), ([("sample_ratio", "error")], False)
    assert run_health_checks(data) == ([("sample_ratio", "warning")], True)
    assert "No weights were given" in analyze_experiment_by_group(data).health["message"][0]
    assert run_health_checks(data, weights="equal") == run_health_checks(data.assign(weight=1)) == error
    assert (
        run_health_checks(data, weights={" V000": 90, "v001": 10})
        == run_health_checks(data.assign(weight=[9, 1]))
        == ([], True)
    )


def test_a_zero_weight_arm_does_not_count():
    weight = np.array([1, 1, 0])
    assert run_health_checks(make_counts(1000, 1000, 0, weight=weight)) == ([], True)
    assert run_health_checks(make_counts(1000, 1000, 40, weight=weight)) == (
        [("zero_weight", "warning")],
        True,
    )


def test_flags_agree_with_scipy():
    weights = np.array([0.5, 0.3, 0.2])
    units = np.random.default_rng(0).multinomial(5000, [0.52, 0.29, 0.19], 300)
    health = analyze_experiment_by_group(frame(units=units, successes=0, weight=weights)).health
    expected = np.flatnonzero(stats.chisquare(units, 5000 * weights, axis=1).pvalue < 0.001)
    assert 30 < len(expected) < 270
    assert health["experiment_id"].str[1:].astype(int).tolist() == expected.tolist()


def test_small_expected_count_gives_no_sample_ratio_finding():
    weight = np.array([99, 1])
    assert stats.binomtest(2, 10, 0.01).pvalue > 0.001 > stats.chisquare([8, 2], [9.9, 0.1]).pvalue
    assert run_health_checks(make_counts(8, 2, weight=weight))[0] == []
    assert run_health_checks(make_counts(5, 5, weight=weight))[0] == [("sample_ratio", "error")]


def test_the_split_is_checked_before_and_after_activation():
    before = findings(make_counts(1000, 1000, weight=1, **FROM_DBT, exposed_units=np.array([5000, 6000])))
    after = findings(make_counts(1000, 1300, weight=1, **FROM_DBT, exposed_units=5000))
    assert (before["affected_units"][0], after["affected_units"][0]) == (11_000, 2300)
    assert "ramped" in before["message"][0]
    assert "after conditions and activation" in after["message"][0]
    assert findings(
        make_counts(1000, 1300, weight=1, **FROM_DBT, exposed_units=5000, pending_units=np.array([300, 0]))
    ).empty


@pytest.mark.parametrize(
    ("mixed", "severity"), [(99, None), (100, "warning"), (999, "warning"), (1000, "error")]
)
def test_multiple_variations(mixed, severity):
    found = [("multiple_variations", severity)] if severity else []
    assert run_health_checks(make_counts(4000, 4000, mixed_units=mixed, seen_units=10_000)) == (
        found,
        severity != "error",
    )


def test_sql_reports_an_unknown_attribute_and_the_library_withholds_verdicts():
    data = make_counts(1000, 1000, has_unknown_attribute=True)
    assert run_health_checks(data) == ([("unknown_attribute", "error")], False)
    assert findings(data).empty
    assert list(findings(data)) == schemas.HEALTH.names


def test_error_affects_only_its_experiment():
    good = make_counts(1000, 1000)
    no_control, no_rival = good[1:].assign(experiment_id="x"), good[:1].assign(experiment_id="y")
    result = analyze_experiment_by_group(
        pd.concat([good, no_control, no_rival]), control="v000", weights="equal"
    )
    assert result.health[["experiment_id", "check_name"]].to_numpy().tolist() == [
        ["x", "missing_control"],
        ["y", "single_variation"],
    ]
    assert result.table["verdict"].fillna("").tolist() == ["", "better", "", "", ""]
    assert result.table["prob_best"][2:].isna().all()


def test_segment_ratio_withholds_only_its_dimension():
    splits = {("tier", "a"): (3000, 3400), ("tier", "b"): (3000, 2600), ("os", "a"): (3000, 3000)}
    splits["os", "b"] = (3000, 3000)
    data = pd.concat([make_counts(*units, dimension=d, segment=s) for (d, s), units in splits.items()])
    result = analyze_experiment_by_group(data)
    assert result.health[["check_name", "dimension"]].to_numpy().tolist() == [["segment_ratio", "tier"]]
    p_value = 2 * stats.chi2_contingency([[3000, 3400], [3000, 2600]], correction=False).pvalue
    assert f"p = {p_value:.3g}" in result.health["message"][0]
    assert result.table.groupby("dimension")["verdict"].count().to_dict() == {
        "os": 2,
        "overall": 1,
        "tier": 0,
    }


def test_segment_ratio_false_positive_rate_with_many_small_segments():
    random = np.random.default_rng(0)
    sizes = np.geomspace(1, 5000, 20)
    segments = [
        frame(units=random.poisson([9 * size, size], (3000, 2)), successes=0, segment=f"s{i}")
        for i, size in enumerate(sizes)
    ]
    health = analyze_experiment_by_group(pd.concat(segments)).health
    assert (health["check_name"] == "segment_ratio").sum() <= stats.binom.ppf(0.99, 3000, 0.001)


def test_a_caller_can_withhold_verdicts():
    assert run_health_checks(make_counts(1000, 1000, withhold_verdict=True)) == ([], False)


def test_an_error_that_sql_found_withholds_verdicts_and_weights_are_not_advised():
    assert run_health_checks(make_counts(1000, 1000, has_data_error=True)) == ([], False)
    plain, changed = (
        findings(make_counts(1000, 2000, weight=1, has_data_error=flag)) for flag in (False, True)
    )
    assert "declare its weights" in plain["message"][0]
    assert "declare" not in changed["message"][0]
