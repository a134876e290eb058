"""The segment columns and ab__dimension_effects, through the public function."""

import numpy as np
import pandas as pd
import pytest

import facetlift
from facetlift.analysis import segments
from validation.segment_experiments import Design, simulate_conversions

POOLED = ["pooled_lift", "pooled_lift_lower", "pooled_lift_upper"]
PLAIN = ["lift", "lift_lower", "lift_upper"]
OURS = [*POOLED, "differs_from_rest", "contribution"]
ALIKE = {f"s{i}": (1_000, 10_000, 1_100 + shift, 10_000) for i, shift in enumerate([-30, 0, 20, 10, -5])}
DESKTOP_AND_MOBILE = {
    "desktop": (80_000, 800_000, 84_800, 800_000),
    "mobile": (16_300, 163_000, 15_648, 163_000),
}


def make_counts(by_segment, **columns):
    """Each segment is (control's successes, its units, the variation's successes, its units)."""
    rows = [
        (segment, variation, variation == "a", *numbers[start : start + 2])
        for segment, numbers in by_segment.items()
        for variation, start in (("a", 0), ("b", 2))
    ]
    frame = pd.DataFrame(rows, columns=["segment", "variation", "is_control", "successes", "units"])
    return frame.assign(**columns)


def make_means(by_segment, units=200_000, variance=1.0):
    """Each segment is (control's mean, the variation's mean)."""
    frame = make_counts({name: (a, units, b, units) for name, (a, b) in by_segment.items()})
    return frame.rename(columns={"successes": "sample_mean"}).assign(
        sample_variance=variance, nonzero_units=units
    )


def get_comparisons(frame, **options):
    table = facetlift.analyze_experiment_by_group(frame, **options).table
    return table[~table["is_control"] & (table["dimension"] != "overall")].set_index("segment")


def get_flagged_segments(rows):
    return sorted(rows.index[rows["differs_from_rest"].fillna(False)])


@pytest.mark.parametrize(("is_final", "dimensions"), [(True, 1), (True, 4), (False, 1), (False, 4)])
def test_desktop_is_better_and_mobile_is_worse(is_final, dimensions):
    rows = get_comparisons(make_counts(DESKTOP_AND_MOBILE, is_final=is_final, dimension_count=dimensions))
    expected = np.array([[0.06, 0.05, 0.07], [-0.04, -0.06, -0.02]])
    assert rows.loc[["desktop", "mobile"], PLAIN].to_numpy() == pytest.approx(expected, abs=0.001)
    assert rows.loc[["desktop", "mobile"], POOLED].to_numpy() == pytest.approx(expected, abs=0.002)
    assert rows["verdict"].to_dict() == {"desktop": "better", "mobile": "worse"}
    assert get_flagged_segments(rows) == ["desktop", "mobile"]


def test_direction_inverts_the_verdict_but_not_the_lift():
    up, down = (
        get_comparisons(make_counts(DESKTOP_AND_MOBILE, direction=way)) for way in ("increase", "decrease")
    )
    assert down["verdict"].to_dict() == {"desktop": "worse", "mobile": "better"}
    pd.testing.assert_frame_equal(up[OURS], down[OURS])


def test_different_base_rates_with_one_lift_do_not_differ():
    rows = get_comparisons(
        make_counts({f"s{x}": (x, 10**6, x * 6 // 5, 10**6) for x in (10_000, 100_000, 400_000)})
    )
    assert get_flagged_segments(rows) == []
    assert rows["pooled_lift"].to_numpy() == pytest.approx(0.2, abs=1e-4)


@pytest.mark.parametrize(
    ("exceptions", "expected"),
    [("a", "a"), ("ab", "ab"), ("abc", "abcdef")],
    ids=["one", "two", "half, so that neither side is the rule"],
)
def test_strong_outliers_do_not_flag_ordinary_segments(exceptions, expected):
    frame = make_counts(
        {s: (100_000, 10**6, 70_000 if s in exceptions else 105_000, 10**6) for s in "abcdef"}
    )
    assert get_flagged_segments(get_comparisons(frame)) == list(expected)


def test_more_dimensions_raise_the_critical_value():
    frame = make_counts({"x": (1_000, 10_000, 1_125, 10_000), "y": (1_000, 10_000, 950, 10_000)})
    few, many = (get_comparisons(frame.assign(dimension_count=count)) for count in (1, 50))
    assert (few.loc["x", "verdict"], get_flagged_segments(few)) == ("better", ["x", "y"])
    assert (many.loc["x", "verdict"], get_flagged_segments(many)) == ("unclear", [])


def test_pooled_verdict_requires_the_segments_own_significance():
    strong = {f"s{i}": (10_000, 100_000, 11_000, 100_000) for i in range(10)}
    frame = make_counts(
        strong | {"agrees": (1_000, 10_000, 1_100, 10_000), "silent": (100, 1_000, 110, 1_000)}
    )
    rows = get_comparisons(frame)
    assert rows.loc["silent", "pooled_lift_lower"] > 0
    assert rows.loc[["agrees", "silent"], "verdict"].tolist() == ["better", "unclear"]


def test_empty_segments_get_nulls_and_change_nothing():
    rows = get_comparisons(make_counts(ALIKE | {"empty": (0, 0, 0, 0), "lone": (1, 1, 0, 0)}))
    assert rows.loc[["empty", "lone"], [*OURS, "verdict"]].isna().all(axis=None)
    columns = [*POOLED, "differs_from_rest", "verdict"]
    pd.testing.assert_frame_equal(
        rows.loc[list(ALIKE), columns], get_comparisons(make_counts(ALIKE)).loc[list(ALIKE), columns]
    )


@pytest.mark.parametrize("thin", [(0, 10, 3, 10), (0, 300, 0, 3), (1, 8, 0, 9), (1, 1, 1, 1), (2, 30, 6, 28)])
def test_small_segment_is_shrunk_and_has_little_influence(thin):
    rows, without = get_comparisons(make_counts(ALIKE | {"thin": thin})), get_comparisons(make_counts(ALIKE))
    assert rows.loc["thin", "pooled_lift"] == pytest.approx(0.1, abs=0.02)
    assert rows.loc["thin", ["verdict", "differs_from_rest"]].isna().all()
    assert rows.loc[without.index, POOLED].to_numpy() == pytest.approx(without[POOLED].to_numpy(), abs=0.006)


def test_two_similar_values_do_not_understate_the_variance():
    solid = make_means({"x": (10, 10.1), "y": (10, 10.12), "z": (10, 10.09)}, variance=100.0)
    thin = make_means({"thin": (10, 15)}, units=2, variance=1e-6)
    rows = get_comparisons(pd.concat([solid, thin], ignore_index=True))
    assert rows["pooled_lift"].to_numpy() == pytest.approx(0.0103, abs=0.001)


def test_one_tiny_order_is_no_evidence_that_the_effect_varies():
    solid = make_means({"x": (5, 5.05), "y": (5, 5.06), "z": (5, 5.04)}, variance=250.0)
    thin = make_means({"thin": (5, 1e-9)}, units=60).assign(
        sample_variance=[250, 60e-18], nonzero_units=[6, 1]
    )
    analysis = facetlift.analyze_experiment_by_group(pd.concat([solid, thin], ignore_index=True))
    assert analysis.dimension_effects["prob_effect_varies"].item() < 0.5


def test_a_segment_that_lost_every_success_is_found():
    rows = get_comparisons(make_counts(ALIKE | {"broken": (100, 1_000, 0, 1_000)}))
    assert (rows.loc["broken", "verdict"], get_flagged_segments(rows)) == ("worse", ["broken"])
    assert -1 <= rows.loc["broken", "pooled_lift"] < -0.95


def test_a_single_segment_keeps_its_plain_lift():
    analysis = facetlift.analyze_experiment_by_group(make_counts({"only": (1_000, 10_000, 1_300, 10_000)}))
    row = analysis.table.iloc[-1]
    assert row[POOLED].tolist() == row[PLAIN].tolist()
    assert row["verdict"] == "better"
    assert pd.isna(row["differs_from_rest"])
    assert analysis.dimension_effects["status"].tolist() == ["no_data"]
    assert analysis.dimension_effects["prob_effect_varies"].isna().all()


def test_a_dimension_with_hardly_any_successes_is_not_pooled():
    rows = get_comparisons(make_counts({"x": (0, 2, 2, 16), "y": (0, 2, 0, 4), "z": (1, 40, 0, 50)}))
    assert rows[POOLED].to_numpy().tolist() == rows[PLAIN].to_numpy().tolist()


def test_negative_means_and_a_change_of_sign():
    rows = get_comparisons(make_means({"loss": (-2, -1), "flip": (-1, 1), "gain": (2, -2)}))
    rows = rows.loc[["loss", "flip", "gain"]]
    assert rows["pooled_lift"].tolist() == pytest.approx([0.5, 2, -2], abs=0.001)
    assert rows["verdict"].tolist() == ["better", "better", "worse"]


@pytest.mark.parametrize("fallen_to", [-1e-4, 0, 1e-4, 0.003, 0.02])
def test_a_signed_mean_that_falls_to_about_zero_is_not_flattened(fallen_to):
    rows = get_comparisons(make_means({"x": (1, 1.1), "y": (1, 1.1), "fallen": (1, fallen_to)}))
    assert rows.loc["fallen", "pooled_lift"] == pytest.approx(fallen_to - 1, abs=0.001)
    assert (rows.loc["fallen", "verdict"], get_flagged_segments(rows)) == ("worse", ["fallen"])


@pytest.mark.parametrize("stray", [0, 1])
def test_a_control_with_next_to_no_successes_still_gives_verdicts(stray):
    rows = get_comparisons(
        make_counts({"x": (0, 1_000, 20, 1_000), "y": (0, 1_000, 20, 1_000), "z": (stray, 1_000, 20, 1_000)})
    )
    assert rows["verdict"].tolist() == ["better"] * 3
    assert rows["pooled_lift"].between(10, 60).all()


def test_control_near_zero_is_excluded_from_pooling():
    others = {"x": (-2, -1.9), "y": (-1, -0.951)}
    rows = get_comparisons(make_means(others | {"zero": (0.001, 0.5)}))
    assert rows.loc["zero", [*POOLED, "differs_from_rest"]].isna().all()
    assert rows.loc["zero", ["verdict", "contribution"]].tolist() == ["unclear", pytest.approx(0.499 / 3)]
    assert rows.loc[["x", "y"], POOLED].equals(get_comparisons(make_means(others)).loc[["x", "y"], POOLED])


def test_the_metrics_unit_does_not_matter():
    frame = make_means({"x": (1, 1.01), "y": (2, 2.0), "z": (3, 3.05)})
    scaled = frame.assign(sample_mean=frame["sample_mean"] * 1e-20, sample_variance=1e-40)
    assert get_comparisons(scaled)[POOLED].to_numpy() == pytest.approx(
        get_comparisons(frame)[POOLED].to_numpy(), abs=1e-9
    )


def test_cuped_removes_pre_existing_heterogeneity():
    frame = make_means({"x": (10, 9.75), "y": (10, 9.75), "z": (10, 10.5)}, variance=25.0)
    adjusted = frame.assign(
        covariate_mean=frame["sample_mean"], covariate_variance=20.0, sample_covariance=20.0
    )
    assert get_flagged_segments(get_comparisons(frame)) == ["z"]
    rows = get_comparisons(adjusted)
    assert get_flagged_segments(rows) == []
    assert rows[["pooled_lift", "contribution"]].to_numpy() == pytest.approx(0, abs=1e-4)


def test_contributions_use_all_arms_and_add_up_to_the_observed_difference():
    frame = make_counts({"x": (30, 300, 60, 300), "y": (20, 100, 10, 100)})
    assert get_comparisons(frame)["contribution"].to_dict() == pytest.approx({"x": 0.075, "y": -0.025})
    assert get_comparisons(frame)["contribution"].sum() == pytest.approx(70 / 400 - 50 / 400)
    third = pd.DataFrame({"segment": ["x", "y"], "variation": "c", "is_control": False, "successes": 9})
    rows = get_comparisons(pd.concat([frame, third.assign(units=[280, 120])], ignore_index=True))
    assert rows.query("variation == 'b'").loc["x", "contribution"] == pytest.approx(880 / 1_200 * 0.1)


def test_a_segment_ratio_finding_withholds_findings_and_demotes_the_dimension():
    skewed = make_counts({"x": (500, 5_000, 1_200, 6_000), "y": (500, 5_000, 100, 4_000)}, dimension="tier")
    sound = make_counts({"x": (500, 5_000, 650, 5_000), "y": (500, 5_000, 650, 5_000)}, dimension="web")
    analysis = facetlift.analyze_experiment_by_group(pd.concat([skewed, sound], ignore_index=True))
    assert analysis.table.query("dimension == 'tier'")[["verdict", "differs_from_rest"]].isna().all(axis=None)
    effects = analysis.dimension_effects[["dimension", "status", "dimension_rank"]]
    assert effects.to_numpy().tolist() == [["web", "ok", 1], ["tier", "untrusted", 2]]


def test_causal_dimension_outranks_a_correlated_one():
    """Ads bring 80% mobile units and search 20%; only the platform changes the lift."""
    platform = make_counts(
        {"desktop": (10**5, 10**6, 120_000, 10**6), "mobile": (10**5, 10**6, 80_000, 10**6)}
    )
    channel = make_counts({"search": (10**5, 10**6, 112_000, 10**6), "ads": (10**5, 10**6, 88_000, 10**6)})
    language = make_counts({"en": (10**5, 10**6, 100_100, 10**6), "fr": (10**5, 10**6, 99_900, 10**6)})
    frame = pd.concat({"platform": platform, "channel": channel, "language": language}, names=["dimension"])
    effects = facetlift.analyze_experiment_by_group(frame.reset_index(0)).dimension_effects
    assert effects["dimension"].tolist() == ["platform", "channel", "language"]
    assert effects["dimension_rank"].tolist() == [1, 2, 3]
    assert effects["prob_effect_varies"].tolist()[:2] == [1, 1]
    assert effects["prob_effect_varies"].iloc[2] < 0.3


def test_no_segments_give_an_empty_table_with_its_columns():
    analysis = facetlift.analyze_experiment_by_group(
        make_counts({"x": (1, 10, 2, 10)}).drop(columns="segment")
    )
    for effects in (analysis.dimension_effects, segments.dimension_effects(analysis.table.iloc[:0])):
        assert effects.empty
        assert list(effects) == segments.DIMENSION_EFFECTS.names


@pytest.fixture(scope="module")
def assorted():
    """Three arms, at sizes from a few units a segment to many, with large and small effects."""
    rng, frames = np.random.default_rng(7), []
    for size in (8, 150, 3_000, 100_000):
        for rate in (0.02, 0.5):
            design = Design((size, size, 3 * size), (rng.dirichlet(np.ones(7)), np.array([0.9, 0.1])), rate)
            frame = simulate_conversions(
                rng, design, rng.normal(size=(30, 7)) * rng.exponential(0.3, (30, 1))
            )
            number = frame["experiment_id"].str[1:].astype(int)
            frames.append(
                frame.assign(
                    experiment_id=frame["experiment_id"] + f"/{size}/{rate}",
                    direction=np.where(number % 2, "increase", "decrease"),
                    is_final=number % 3 == 0,
                )
            )
    return pd.concat(frames, ignore_index=True)


@pytest.mark.parametrize("level", [0.5, 0.95, 0.9999])
def test_segment_row_invariants(assorted, level):
    table = facetlift.analyze_experiment_by_group(assorted, credible_level=level).table
    is_blank = table["is_control"] | (table["dimension"] == "overall") | (table["status"] == "no_data")
    assert table.loc[is_blank, OURS].isna().all(axis=None)
    rows = table[~is_blank]
    assert rows[[*POOLED, "contribution"]].notna().all(axis=None)
    assert rows.eval("-1 <= pooled_lift_lower <= pooled_lift <= pooled_lift_upper").all()
    assert rows.loc[rows["status"] != "ok", ["verdict", "differs_from_rest"]].isna().all(axis=None)

    called = rows[rows["verdict"].isin(["better", "worse"])]
    is_up = (called["verdict"] == "better") == (called["direction"] == "increase")
    assert min(is_up.sum(), (~is_up).sum()) > 100
    assert (called.loc[is_up, ["difference_lower", "pooled_lift_lower"]] > 0).all(axis=None)
    assert (called.loc[~is_up, ["difference_upper", "pooled_lift_upper"]] < 0).all(axis=None)


def test_numbers_do_not_depend_on_row_order_or_other_experiments(assorted):
    whole = facetlift.analyze_experiment_by_group(assorted)
    effects = segments.dimension_effects(whole.table.sample(frac=1, random_state=0))
    pd.testing.assert_frame_equal(effects, whole.dimension_effects, check_exact=True)
    for experiment in ("e03/3000/0.5", "e11/150/0.5", "e29/100000/0.02"):
        rows = assorted[assorted["experiment_id"] == experiment].sample(frac=1, random_state=1)
        alone = facetlift.analyze_experiment_by_group(rows)
        for part, full in ((alone.table, whole.table), (alone.dimension_effects, whole.dimension_effects)):
            expected = full[full["experiment_id"] == experiment].reset_index(drop=True)
            pd.testing.assert_frame_equal(part, expected, check_exact=True)


def test_hillstroms_womens_mail_works_on_those_who_bought_womens_goods(real_data):
    customers = pd.read_csv(real_data / "hillstrom.csv.gz").rename(columns={"segment": "variation"})
    names = ["womens", "channel", "zip_code", "newbie", "history_segment"]
    long = customers.melt(["variation", "visit"], names, var_name="dimension", value_name="segment")
    groups = long.astype({"segment": str}).groupby(["dimension", "segment", "variation"], as_index=False)
    frame = groups["visit"].agg(successes="sum", units="size")
    analysis = facetlift.analyze_experiment_by_group(frame, control="No E-Mail")
    first = analysis.dimension_effects.query("variation == 'Womens E-Mail'").iloc[0]
    assert first["dimension"] == "womens"
    assert first["prob_effect_varies"] > 0.999
    assert not analysis.table.query("dimension == 'channel'")["differs_from_rest"].any()
