"""Simulated conversion experiments, counted day by day and passed through the analysis and the rule."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from facetlift import analyze_experiment_by_group
from facetlift.decisions.rule import build_decision_tables
from facetlift.decisions.traffic import HISTORY_COLUMNS

START = pd.Timestamp("2026-03-01")


@dataclass(frozen=True)
class Trials:
    """Experiments that are alike but for their true lifts. Only the first dimension affects the lift."""

    lifts: np.ndarray  # experiments by treatments by the first dimension's segments
    units: int  # an arm, over the whole run
    days: int = 21
    rate: float = 0.1
    shares: tuple[np.ndarray, ...] = ()  # of each dimension's segments
    guardrail_lifts: tuple[float, ...] = ()
    guardrail_rate: float = 0.02
    margin: float = np.nan
    min_lift: float = 0.0
    is_open_ended: bool = False
    seed: int = 0
    counts: dict[str, np.ndarray] = field(default_factory=dict, init=False)

    def __post_init__(self) -> None:
        """Running totals: outcomes by days by experiments by arms by segments, overall first."""
        rng, (count, treatment_count, _) = np.random.default_rng(self.seed), self.lifts.shape
        daily = np.full((self.days, count, treatment_count + 1), self.units // self.days)
        units = rng.multinomial(daily, self.shares[0] if self.shares else [1.0])
        rates = {"primary": self.rate * (1 + np.insert(self.lifts, 0, 0, axis=1))}
        for index, lift in enumerate(self.guardrail_lifts):
            rates[f"guardrail {index}"] = (
                self.guardrail_rate * np.r_[1, [1 + lift] * treatment_count][:, None]
            )
        for metric, rate in rates.items():
            successes = rng.binomial(units, rate)
            outcomes = np.stack([successes, units - successes])
            totals = outcomes.sum(axis=-1)
            parts = [outcomes, *(rng.multinomial(totals, x) for x in self.shares[1:])] if self.shares else []
            self.counts[metric] = np.concatenate([totals[..., None], *parts], axis=-1).cumsum(axis=1)

    def tables(self, day: int, rows: np.ndarray, *, by_segment: bool = True) -> list[pd.DataFrame]:
        """What the rule reads about those experiments at the end of `day`, which counts from 1."""
        ids, as_of = rows.astype(str), START + pd.Timedelta(days=day)
        experiments = pd.DataFrame({"experiment_id": ids}).assign(
            experiment_name="",
            control_variation="0",
            primary_metric="primary",
            window_hours=np.nan,
            started_at=START,
            first_exposed_at=START,
            ended_at=pd.NaT if self.is_open_ended else START + pd.Timedelta(days=self.days),
            planned_days=np.nan,
            min_lift=self.min_lift,
            as_of=as_of,
            credible_level=0.95,
            prior_sd=np.nan,
            evsi_tolerance=np.nan,
        )
        counts = pd.concat(self._counts(day, rows, by_segment), ignore_index=True)
        analysis = analyze_experiment_by_group(counts, control="0")
        terms = counts.loc[counts["is_guardrail"], ["experiment_id", "metric"]].drop_duplicates()
        history = pd.DataFrame(columns=HISTORY_COLUMNS)
        return [experiments, analysis.table, history, analysis.health, terms.assign(margin=self.margin)]

    def _counts(self, day: int, rows: np.ndarray, by_segment: bool) -> Iterator[pd.DataFrame]:
        places = [("overall", "all")]
        if by_segment:
            places += [(f"d{d}", f"s{s}") for d, shares in enumerate(self.shares) for s in range(len(shares))]
        for metric, counts in self.counts.items():
            successes, failures = counts[:, day - 1, rows, :, : len(places)]
            row, arm, place = np.indices(successes.shape).reshape(3, -1)
            yield pd.DataFrame(np.array(places)[place], columns=["dimension", "segment"]).assign(
                experiment_id=rows.astype(str)[row],
                metric=metric,
                variation=arm.astype(str),
                successes=successes.ravel(),
                failures=failures.ravel(),
                direction="increase" if metric == "primary" else "decrease",
                is_guardrail=metric != "primary",
                is_final=day == self.days and not self.is_open_ended,
            )

    def look(
        self, day: int, rows: np.ndarray, *, by_segment: bool = True
    ) -> tuple[pd.DataFrame, pd.DataFrame]:
        """That day's decisions, by experiment number, and their rollouts."""
        tables = build_decision_tables(
            *self.tables(day, rows, by_segment=by_segment), simulate_forecast=False
        )
        decisions = tables.decisions.assign(day=day)
        return decisions.set_index(decisions["experiment_id"].astype(int)), tables.rollouts

    def final(self, *, by_segment: bool = True) -> tuple[pd.DataFrame, pd.DataFrame]:
        decided, plans = self.look(self.days, np.arange(len(self.lifts)), by_segment=by_segment)
        return decided.sort_index(), plans

    def first_stop(self, *, by_segment: bool = True) -> tuple[pd.DataFrame, pd.DataFrame]:
        """Each experiment's decision on the first day that it is not `keep_running`, or else on the last."""
        rows, decided, planned = np.arange(len(self.lifts)), [], []
        for day in range(1, self.days + 1):
            if not len(rows):
                break
            runs, plans = self.look(day, rows, by_segment=by_segment)
            decided.append(runs[(runs["action"] != "keep_running") | (day == self.days)])
            planned.append(plans)
            rows = np.setdiff1d(rows, decided[-1].index)
        return pd.concat(decided).sort_index(), pd.concat(planned, ignore_index=True)


def broadcast_lifts(
    lifts: np.ndarray | float, count: int, treatment_count: int = 1, segments: int = 1
) -> np.ndarray:
    """Lifts that are the same for every treatment and segment."""
    return np.broadcast_to(np.reshape(lifts, (-1, 1, 1)), (count, treatment_count, segments))
