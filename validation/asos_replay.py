"""Replay ASOS's real experiments, day by day, through the code that builds ab__decisions.

Data: Liu, Cardoso, Couturier and McCoy, "Datasets for Online Controlled Experiments" (2021), CC BY 4.0.
Each experiment is planned for as long as it really ran. It has no date, so its prior is learned from all
the others. A choice is valued at its final shrunken lift, which shares its noise with the data that made
the choice, and so flatters both stopping early and running to the end.
"""

import os
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from facetlift import analyze_experiment_by_group
from facetlift.decisions.rule import build_decision_tables
from facetlift.stats import prior
from facetlift.stats.multi_arm import MultiArmPosterior
from facetlift.stats.stopping import DEFAULT_TOLERANCE

TODAY = pd.Timestamp("2021-01-01")
TOLERANCES = (0.001, 0.003, 0.005, DEFAULT_TOLERANCE, 0.01, 0.03)


@dataclass(frozen=True)
class Experiment:
    """Snapshots by arms, the control first."""

    name: str
    days: np.ndarray
    units: np.ndarray
    means: np.ndarray
    variances: np.ndarray

    def final(self, prior_sd: float) -> MultiArmPosterior:
        units, means, variances = self.units[-1:], self.means[-1:], self.variances[-1:]
        return MultiArmPosterior(np.log(means), variances / units / means**2, 0 * units, np.array([prior_sd]))


def read_experiments(directory: Path, metric: int) -> list[Experiment]:
    """Each day's first usable snapshot, and the last. Those without units or a variance are left out."""
    rows = pd.read_parquet(directory / "asos.parquet").query(
        f"metric_id == {metric} and count_c > 0 and count_t > 0 and variance_c > 0 and variance_t > 0"
    )
    experiments = []
    for name, group in rows.groupby("experiment_id"):
        wide = group.pivot(index="time_since_start", columns="variant_id").dropna()
        days = wide.index.to_numpy().round(6)
        keep = ~pd.Index(np.floor(days)).duplicated() | (days == days[-1])
        measures = (
            np.column_stack([wide[f"{measure}_c"].iloc[:, 0], wide[f"{measure}_t"]])[keep]
            for measure in ("count", "mean", "variance")
        )
        experiments.append(Experiment(str(name), days[keep], *measures))
    return experiments


def fit_leave_one_out_priors(experiments: list[Experiment]) -> np.ndarray:
    finals = [experiment.final(np.nan) for experiment in experiments]
    evidence = prior.compute_log_likelihoods(
        np.concatenate([final.scores[0, 1:] - final.scores[0, 0] for final in finals]),
        np.concatenate([np.sqrt(final.variances[0, 1:] + final.variances[0, 0]) for final in finals]),
        np.repeat(np.arange(len(finals)), [final.scores.size - 1 for final in finals]),
        len(finals),
    )
    return prior.learn_prior_sd(evidence.sum(axis=0) - evidence, np.full(len(finals), len(finals) - 1))


class Replay:
    """Every snapshot is an experiment of its own, which has run for that long by today."""

    def __init__(self, directory: Path, metric: int) -> None:
        experiments = read_experiments(directory, metric)
        self.prior_sds = fit_leave_one_out_priors(experiments)
        parts = [_build_tables(*each) for each in zip(experiments, self.prior_sds, strict=True)]
        self.looks, moments, self.history = (
            pd.concat(p, ignore_index=True) for p in zip(*parts, strict=True)
        )
        self.posteriors = analyze_experiment_by_group(moments.drop(columns="gain"), control="0").table
        self.gains = moments.set_index(["experiment_id", "variation"])["gain"].sort_index()

    def outcomes(
        self,
        tolerance: float = DEFAULT_TOLERANCE,
        *,
        hidden_means: tuple[int, ...] = (),
        ends_at_any_harm: bool = False,
    ) -> pd.DataFrame:
        """Per experiment: the days and gain of the first decision, and of the last.

        Hiding the means of 1 day ago turns off the wait after a jump, and of 7 the accrual of outcomes.
        With `ends_at_any_harm`, the first `stop_harm` ends the experiment although other arms are left.
        """
        is_hidden = self.history["days_ago"].isin(hidden_means)
        history = self.history.assign(adjusted_mean=self.history["adjusted_mean"].mask(is_hidden))
        health = pd.DataFrame(columns=["experiment_id", "check_name", "severity"])
        experiments = self.looks.assign(evsi_tolerance=tolerance)
        tables = build_decision_tables(experiments, self.posteriors, history, health, simulate_forecast=False)
        table = tables.decisions[["experiment_id", "action", "variation", "harmful_variations"]]
        looks = self.looks.merge(
            table.assign(can_stop=[each.recommendation.can_stop for each in tables.records])
        )
        rows = {}
        for name, run in looks[looks["action"] != "keep_running"].groupby("experiment_name"):
            first, last = self._follow_decisions(run, ends_at_any_harm), run.iloc[-1]
            rows[name] = (*first, last["days"], self.gains[last["experiment_id"], last["variation"]])
        return pd.DataFrame.from_dict(rows, "index", columns=["days", "gain", "days_at_end", "gain_at_end"])

    def _follow_decisions(self, decided: pd.DataFrame, ends_at_any_harm: bool) -> tuple[float, float]:
        """The day and gain of following the advice: an arm switched off stays off, and the rest go on."""
        switched_off: set[str] = set()
        for look in decided.itertuples():
            gains = self.gains[look.experiment_id]
            if look.action == "stop_harm":
                switched_off.update(look.harmful_variations.split(", "))
                if len(switched_off) < len(gains) - 1 and not (look.can_stop or ends_at_any_harm):
                    continue
            return look.days, 0.0 if look.variation in switched_off else gains.get(look.variation, 0.0)
        raise ValueError("The last look is final, and so must decide.")


def _build_tables(experiment: Experiment, prior_sd: float) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    days, (snapshots, arms) = experiment.days, experiment.units.shape
    ids = [f"{experiment.name} {day}" for day in days]
    started_at = TODAY - pd.to_timedelta(days, unit="D")
    looks = pd.DataFrame(
        {
            "experiment_id": ids,
            "experiment_name": experiment.name,
            "control_variation": "0",
            "primary_metric": "metric",
            "window_hours": np.nan,
            "started_at": started_at,
            "first_exposed_at": started_at,
            "ended_at": pd.Series(TODAY, index=range(snapshots)).where(days == days[-1]),
            "planned_days": days[-1],
            "as_of": TODAY,
            "credible_level": 0.95,
            "prior_sd": prior_sd,
            "days": days,
        }
    )
    key = {
        "experiment_id": np.repeat(ids, arms),
        "metric": "metric",
        "variation": np.tile(np.arange(arms).astype(str), snapshots),
    }
    moments = pd.DataFrame(
        {
            **key,
            "units": experiment.units.ravel(),
            "sample_mean": experiment.means.ravel(),
            "sample_variance": experiment.variances.ravel(),
            "is_final": np.repeat(days == days[-1], arms),
            "gain": np.tile(np.expm1(experiment.final(prior_sd).effects[0][0]), snapshots),
        }
    )

    def interpolate_earlier(values: np.ndarray, days_ago: int) -> np.ndarray:
        """Snapshots have gaps, which are bridged in a straight line."""
        return np.column_stack(
            [np.interp(days - days_ago, [0, *days], [0, *arm]) for arm in values.T]
        ).ravel()

    history = pd.concat(
        pd.DataFrame(
            {
                **key,
                "days_ago": days_ago,
                "as_of_date": TODAY - pd.Timedelta(days=days_ago + 1),
                "units": interpolate_earlier(experiment.units, days_ago),
                "pending_units": 0,
                "total": interpolate_earlier(experiment.units * experiment.means, days_ago),
            }
        )
        for days_ago in (0, 1, 7)
    )
    return looks, moments, history.query("units > 0").eval("adjusted_mean = total / units")


def compute_shares(outcomes: pd.DataFrame) -> tuple[float, float]:
    """Of the experiment-days, and of the gain, of running every experiment to its end."""
    total = outcomes.sum()
    return total["days"] / total["days_at_end"], total["gain"] / total["gain_at_end"]


def main() -> None:
    if "FACETLIFT_DATA" not in os.environ:
        print("Skipped: set FACETLIFT_DATA to the directory that holds asos.parquet.")
        return
    is_met = True
    for metric in (1, 2):
        replay = Replay(Path(os.environ["FACETLIFT_DATA"]), metric)
        priors = replay.prior_sds
        print(f"\nMetric {metric}: {len(priors)} experiments, median prior {np.median(priors):.4f}")
        results = {tolerance: replay.outcomes(tolerance) for tolerance in TOLERANCES}
        for tolerance, outcomes in results.items():
            print("  tolerance {:<6} days {:.1%}  gain {:.1%}".format(tolerance, *compute_shares(outcomes)))
        default, rng = results[DEFAULT_TOLERANCE], np.random.default_rng(0)
        resampled = [
            compute_shares(default.sample(frac=1, replace=True, random_state=rng)) for _ in range(2000)
        ]
        bounds = np.quantile(resampled, [0.05, 0.95], axis=0).T.ravel()
        print(
            "  default, 90% bootstrap interval: days {:.0%} to {:.0%}, gain {:.1%} to {:.1%}".format(*bounds)
        )
        for name, hidden in (("no wait after a jump", (1,)), ("nor accrual of outcomes", (1, 7))):
            plainer = compute_shares(replay.outcomes(hidden_means=hidden))
            print("  default, {}: days {:.1%}  gain {:.1%}".format(name, *plainer))
        hasty = compute_shares(replay.outcomes(ends_at_any_harm=True))
        print("  default, ending all arms at the first stop_harm: days {:.1%}  gain {:.1%}".format(*hasty))
        days, gain = compute_shares(default)
        is_met &= days <= 0.52 and gain >= 0.95
    if not is_met:
        sys.exit("Missed the target: at most 52% of the days, with at least 95% of the gain.")


if __name__ == "__main__":
    main()
