"""False alarms and power of the health checks on simulated shops: python -m validation.false_alarms

Each shop has one experiment, and one relation of page views and orders. Unit-level rows are summarized with
NumPy and passed to `facetlift.health`, without dbt. Times are days since 1970, except in names ending `_us`.
"""

import argparse
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np

from facetlift.health.defects import find_defects
from facetlift.health.event_gaps import (
    check_event_gaps,
    check_tracking_changes,
    find_event_gaps,
    find_tracking_changes,
)
from facetlift.health.findings import Finding
from facetlift.health.stalled_segments import check_stalled_segments
from facetlift.refresh.completeness import compute_event_coverage
from facetlift.refresh.summaries import (
    REPEAT_SECONDS,
    DailyRows,
    EventRelation,
    MetricSummary,
    SegmentSummary,
    VariationSummary,
)
from facetlift.timestamps import DAY_US, HOUR_US, format_day

ORIGIN_DAY = 20_458  # Monday, 2026-01-05
DAY_COUNT = 91
KINDS = ("conversion", "count", "sum", "ratio")
# The stopping rule ships no lift with a lower z score.
SHIP_Z = 1.28
EVENT_COLUMNS = np.dtype([("unit", int), ("time", float), ("value", float)])


@dataclass
class Shop:
    """One experiment and its sources. Events of units outside the experiment have a negative `unit`."""

    first_day: int
    end_day: int
    as_of: float
    exposed_at: np.ndarray
    arms: np.ndarray  # 0 is the control
    orders: np.ndarray
    window_days: int | None = None
    primary_metric: str = "conversion"
    true_lift: float = 0.0
    load_days: int = 0  # the interval between loads of events, or 0 for continuous loading
    page_views: np.ndarray = field(default_factory=lambda: np.empty(0))
    other_exposures: np.ndarray = field(default_factory=lambda: np.empty(0))
    dimensions: dict[str, np.ndarray] = field(default_factory=dict)


def build_events(units: np.ndarray, times: np.ndarray, values: np.ndarray | float = 1.0) -> np.ndarray:
    events = np.empty(len(times), EVENT_COLUMNS)
    events["unit"], events["time"], events["value"] = units, times, values
    return events


def summarize_rows(
    times: np.ndarray, units: np.ndarray | None = None, values: np.ndarray | None = None
) -> DailyRows:
    """Return the daily summary of one event name. Without `units`, each row has its own unit."""
    order = np.argsort(times)
    times_us = np.round(times[order] * DAY_US).astype(np.int64)
    units = order if units is None else units[order]
    days, starts, counts = np.unique(times_us // DAY_US, return_index=True, return_counts=True)
    hourly_counts, value_sums = np.zeros((len(days), 24), np.int64), {}
    if len(days):
        hours, firsts, sizes = np.unique(times_us // HOUR_US, return_index=True, return_counts=True)
        has_several_units = np.minimum.reduceat(units, firsts) < np.maximum.reduceat(units, firsts)
        hourly_counts[np.searchsorted(days, hours // 24), hours % 24] = sizes * has_several_units
        if values is not None:
            value_sums["value"] = np.add.reduceat(np.abs(np.nan_to_num(values[order])), starts)
    return DailyRows(days, counts, times_us[starts], times_us[starts + counts - 1], hourly_counts, value_sums)


def build_relation(**by_event: DailyRows) -> EventRelation:
    days = np.unique(np.concatenate([rows.days for rows in by_event.values()]))
    counts, hourly_counts = np.zeros(len(days), np.int64), np.zeros((len(days), 24), np.int64)
    first_us, last_us = (days + 1) * DAY_US, days * DAY_US
    for rows in by_event.values():
        indexes = np.searchsorted(days, rows.days)
        counts[indexes] += rows.row_counts
        hourly_counts[indexes] += rows.hourly_counts
        np.minimum.at(first_us, indexes, rows.first_us)
        np.maximum.at(last_us, indexes, rows.last_us)
    return EventRelation(DailyRows(days, counts, first_us, last_us, hourly_counts), by_event)


def summarize_variation(shop: Shop, arm: int, until: float, days: np.ndarray) -> dict[str, VariationSummary]:
    """Return the summary of `arm` for each of `KINDS`, from the units and events complete by `until`."""
    arrivals = shop.exposed_at + (shop.window_days or 0)
    is_counted = (shop.arms == arm) & (arrivals < until)
    events = shop.orders[shop.orders["unit"] >= 0]
    ends = arrivals[events["unit"]] if shop.window_days else until
    events = np.sort(events[is_counted[events["unit"]] & (events["time"] < ends)], order=["unit", "time"])
    units, values = events["unit"], events["value"]
    is_first = np.diff(units, prepend=-1) != 0
    is_repeat = ~is_first & (np.diff(events["time"], prepend=0) * 86_400 <= REPEAT_SECONDS)
    is_repeat &= np.diff(np.nan_to_num(values), prepend=0) == 0
    positions, size = np.cumsum(is_first) - 1, int(is_counted.sum())

    def accumulate(times: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
        return np.bincount(times.astype(int) - days[0], weights, len(days)).cumsum().astype(float)

    summaries, event_days = {}, arrivals[units] if shop.window_days else events["time"]
    for kind, amounts in zip(
        KINDS, (is_first * 1.0, np.ones(len(units)), np.nan_to_num(values)), strict=False
    ):
        running = np.cumsum(amounts)
        running = np.round(running - (running - amounts)[is_first][positions], 5)
        previous = np.where(is_first, 0, np.roll(running, 1))
        totals = np.bincount(positions, amounts)
        totals = totals[totals != 0]
        magnitudes = totals[: 0 if kind == "conversion" else None]
        _, bins = np.unique(np.floor(np.log2(np.abs(magnitudes))), return_inverse=True)
        mean, is_null = totals.sum() / max(size, 1), np.isnan(values) & (kind == "sum")
        is_sampled = kind != "conversion"
        summaries[kind] = VariationSummary(
            variation="ABC"[arm],
            is_control=arm == 0,
            units=size,
            nonzero_units=len(totals),
            mean=float(mean),
            variance=float((totals**2).sum() / max(size, 1) - mean**2),
            denominator_mean=np.nan,
            event_count=len(units),
            null_event_count=int(is_null.sum()),
            null_value_units=len(np.unique(units[is_null])),
            sampled_units=int(is_first.sum()) * is_sampled,
            sampled_events=len(units) * is_sampled,
            repeating_units=len(np.unique(units[is_repeat])) * is_sampled,
            repeated_events=int(is_repeat.sum()) * is_sampled,
            magnitude_units=np.bincount(bins).astype(float),
            magnitude_sums=np.bincount(bins, magnitudes),
            magnitude_squares=np.bincount(bins, magnitudes**2),
            daily_units=accumulate(arrivals[is_counted]),
            daily_nonzero_units=accumulate(event_days, (running != 0) * 1.0 - (previous != 0)),
            daily_sums=accumulate(event_days, amounts),
            daily_squares=accumulate(event_days, running**2 - previous**2),
        )
    return summaries | {"ratio": replace(summaries["sum"], denominator_mean=summaries["count"].mean)}


def summarize_metrics(shop: Shop, until: float) -> list[MetricSummary]:
    """Return a metric of each of `KINDS`, named by its kind. The ratio is the sum divided by the count."""
    until = min(until, shop.end_day + (shop.window_days or 0))
    days = np.arange(shop.first_day, max(int(np.ceil(until)), shop.first_day + 1))
    arms = [summarize_variation(shop, arm, until, days) for arm in range(shop.arms.max() + 1)]
    return [
        MetricSummary(
            metric=kind,
            kind=kind,
            event_name=None if kind == "ratio" else "order",
            parts=("sum", "count") if kind == "ratio" else (),
            delay_us=0,
            window_us=shop.window_days and shop.window_days * DAY_US,
            is_clustered=False,
            days=days,
            variations=tuple(arm[kind] for arm in arms),
        )
        for kind in KINDS
    ]


@dataclass(frozen=True)
class Result:
    findings: list[Finding]
    metrics: list[MetricSummary]
    is_incomplete: bool
    is_stale: bool  # incomplete for two days or more, which the package reports as `stale_events`


def run_checks(shop: Shop) -> Result:
    loaded_until = shop.as_of
    if shop.load_days:
        loaded_until = (shop.as_of - 0.1) // shop.load_days * shop.load_days
    orders = shop.orders[shop.orders["time"] < loaded_until]
    order_rows = summarize_rows(orders["time"], orders["unit"], orders["value"])
    relation = build_relation(
        order=order_rows, page_view=summarize_rows(shop.page_views[shop.page_views < loaded_until])
    )
    exposure_times = np.concatenate([shop.exposed_at, shop.other_exposures])
    exposures = summarize_rows(exposure_times[exposure_times < shop.as_of])
    as_of_us = int(shop.as_of * DAY_US)
    cutoff_us, span_us = min(shop.end_day * DAY_US, as_of_us), (shop.window_days or 0) * DAY_US
    first_day = int(shop.exposed_at.min())

    findings, until, is_incomplete, is_stale = [], shop.as_of, False, False
    if coverage := compute_event_coverage([relation], exposures, as_of_us).get("order"):
        gaps = find_event_gaps(order_rows, coverage, np.union1d(relation.all_events.days, exposures.days))
        changes = find_tracking_changes(order_rows, "value", exposures, coverage)
        findings += check_event_gaps(gaps, "order", first_day, cutoff_us, span_us)
        findings += check_tracking_changes(changes, "order", first_day, cutoff_us, span_us)
        coverage = coverage.resolve_for_experiment(first_day, cutoff_us)
        if coverage.complete_until_us is not None and coverage.complete_until_us < cutoff_us + span_us:
            until, is_incomplete = coverage.complete_until_us / DAY_US, True
            is_stale = coverage.missed_from_us + 2 * DAY_US <= as_of_us

    is_exposed = shop.exposed_at < shop.as_of
    exposure_days, segments = shop.exposed_at[is_exposed].astype(int), []
    for dimension, values in shop.dimensions.items():
        for value in np.unique(values[is_exposed]):
            days = exposure_days[values[is_exposed] == value]
            segments.append(SegmentSummary(dimension, str(value), len(days), days.min(), days.max()))
    days, daily_units = np.unique(exposure_days, return_counts=True)
    findings += check_stalled_segments(segments, days, daily_units.astype(float))
    metrics = summarize_metrics(replace(shop, orders=orders), until)
    return Result(findings + find_defects(metrics), metrics, is_incomplete, is_stale)


def simulate_times(random: np.random.Generator, hourly_rates: np.ndarray) -> np.ndarray:
    hours = np.repeat(np.arange(hourly_rates.size), random.poisson(hourly_rates.ravel()))
    return ORIGIN_DAY + (hours + random.random(len(hours))) / 24


def simulate_values(random: np.random.Generator, distribution: int, size: int) -> np.ndarray:
    if distribution == 0:
        return random.choice([10.0, 20.0, 50.0], size)
    if distribution == 1:
        return np.round(30 * random.lognormal(0, random.uniform(0.5, 2), size) + 0.01, 2)
    if distribution == 2:
        return np.round(20 * (1 + random.pareto(random.uniform(1.1, 2.5), size)), 2)
    # One order in 200 is a wholesale order, about 100 times as large.
    return np.round(30 * random.lognormal(0, 0.7, size) * np.where(random.random(size) < 0.005, 100, 1), 2)


def simulate_shop(random: np.random.Generator, planted_rate: float | None = None) -> Shop:
    """Return a healthy shop. With `planted_rate`, it is a finished 14-day A/A test of 20,000 units."""
    is_varied = planted_rate is None
    hourly = 1 + random.uniform(0, 0.95) * np.cos((np.arange(24) - random.uniform(0, 24)) * np.pi / 12)
    if random.random() < 0.25:
        hourly *= np.abs(np.arange(24) - 13) < 5
    weekend = 0 if random.random() < 0.25 else random.uniform(0.3, 1.8)
    daily = np.where(np.arange(DAY_COUNT) % 7 < 5, 1.0, weekend) * random.lognormal(0, 0.2, DAY_COUNT)
    propensity = random.lognormal(0, 0.1, DAY_COUNT)
    first = int(random.integers(35, 42))
    end = first + (int(random.integers(10, 29)) if is_varied else 14)
    visitors, rate = 20_000 / daily[first:end].sum(), planted_rate
    weights, lift, value_lift = np.array([50, 50]), 0.0, 0.0
    if is_varied:
        visitors, rate = 50 * 60 ** random.random(), random.choice([0.001, 0.01, 0.05, 0.1, 0.3])
        weights = np.array([[50, 50], [50, 50], [90, 10], [5, 95], [40, 40, 20]][random.integers(5)])
        lift = [0.0, random.normal(0, 0.1), random.uniform(0.2, 1)][random.integers(3)]
        if random.random() < 0.25:
            lift, value_lift = 0.0, lift
        if random.random() < 0.25:  # a holiday
            day = random.integers(first - 7, end)
            daily[day : day + random.integers(1, 5)] *= random.choice([0, 0.3])
        if random.random() < 0.2:  # a spike, whose visitors buy more or less than others
            day = random.integers(first - 7, end + 7)
            daily[day] *= random.choice([5, 20, 200])
            propensity[day] *= random.uniform(0.2, 1.5)
    traffic = np.outer(daily, hourly / hourly.sum())

    exposed_at = simulate_times(random, visitors * traffic[first:end]) + first
    arms = random.choice(len(weights), len(exposed_at), p=weights / 100)
    chances = rate * propensity[exposed_at.astype(int) - ORIGIN_DAY] * (1 + lift * (arms == 1))
    buyers = np.flatnonzero(random.random(len(arms)) < chances)
    # Buyers in B may order sooner. Some buyers return over the following weeks.
    delay_ratio = random.choice([1, 1, 0.5]) if is_varied else 1
    delays = random.choice([0.02, 0.2, 1]) * np.where(arms[buyers] == 1, delay_ratio, 1)
    returning = np.repeat(
        buyers, random.poisson(random.choice([0, 0.3, 2]) * random.gamma(1, 1, len(buyers)))
    )
    background = simulate_times(
        random, visitors * rate * random.choice([0, 2, 5]) * traffic * propensity[:, None]
    )
    units = np.concatenate([buyers, returning, -1 - np.arange(len(background))])
    times = [
        exposed_at[buyers] + random.exponential(delays),
        exposed_at[returning] + random.exponential(5, len(returning)),
        background,
    ]
    values = simulate_values(random, random.integers(4 if is_varied else 2), len(units))
    values *= 1 + value_lift * (units >= 0) * (arms[units.clip(0)] == 1)
    values[random.random(len(units)) < random.choice([0, 0, 0.05])] = np.nan
    orders = build_events(units, np.concatenate(times), values)
    # Some orders are of two of one item, which looks like a repeat.
    orders = np.concatenate([orders, orders[random.random(len(orders)) < 0.03]])

    window_days = [None, 1, 3, 7][random.integers(4)]
    elapsed = exposed_at - ORIGIN_DAY - first
    as_of = random.uniform(first + 8, end + 14) if is_varied else end + (window_days or 0) + 3.5
    return Shop(
        first_day=ORIGIN_DAY + first,
        end_day=ORIGIN_DAY + end,
        as_of=ORIGIN_DAY + as_of,
        exposed_at=exposed_at,
        arms=arms,
        orders=orders,
        window_days=window_days,
        primary_metric=str(random.choice(KINDS if value_lift == 0 else KINDS[2:])),
        true_lift=lift + value_lift,
        load_days=int(random.choice([0, 1, 7], p=[0.5, 0.4, 0.1])) if is_varied else 0,
        page_views=simulate_times(random, 500 * traffic),
        other_exposures=simulate_times(random, random.choice([0, 300]) * traffic),
        dimensions={
            "platform": random.choice(["web", "mobile", "other"], len(arms), p=[0.5, 0.49, 0.01]),
            "app_version": (elapsed - random.exponential(1, len(arms))).clip(0).astype(int) // 9,
            "is_weekend": (exposed_at.astype(int) - ORIGIN_DAY) % 7 >= 5,
        },
    )


def select_orders(shop: Shop, random: np.random.Generator, arm: int, share: float) -> np.ndarray:
    units = shop.orders["unit"]
    return (units >= 0) & (shop.arms[units.clip(0)] == arm) & (random.random(len(units)) < share)


def drop_control_orders(shop: Shop, random: np.random.Generator, share: float, from_day: int) -> None:
    is_late = shop.orders["time"] >= shop.first_day + from_day - 1
    shop.orders = shop.orders[~(select_orders(shop, random, 0, share) & is_late)]


def repeat_orders(shop: Shop, random: np.random.Generator, seconds: int) -> None:
    repeats = shop.orders[select_orders(shop, random, 1, 0.25)]
    repeats["time"] += seconds / 86_400
    shop.orders = np.concatenate([shop.orders, repeats])


def add_bots(shop: Shop, random: np.random.Generator) -> None:
    """Add ten bots that raise B's count by about 63%."""
    variation = summarize_metrics(shop, shop.as_of)[1].variations[1]
    sizes = random.poisson(0.063 * variation.event_count * random.uniform(0.5, 1.5, 10))
    bots = np.repeat(random.choice(np.flatnonzero(shop.arms == 1), 10, replace=False), sizes)
    durations = shop.window_days or shop.end_day - shop.exposed_at[bots]
    times = shop.exposed_at[bots] + durations * random.random(len(bots))
    shop.orders = np.concatenate([shop.orders, build_events(bots, times, random.uniform(10, 50, len(bots)))])


def remove_values(shop: Shop, random: np.random.Generator, arm: int, share: float) -> None:
    shop.orders["value"][select_orders(shop, random, arm, share)] = np.nan


def start_tracking_late(shop: Shop, random: np.random.Generator) -> None:
    shop.orders = shop.orders[shop.orders["time"] >= shop.first_day + 7]


def rename_orders(shop: Shop, random: np.random.Generator) -> None:
    is_retained = random.random(len(shop.orders)) < 0.05
    shop.orders = shop.orders[(shop.orders["time"] < shop.first_day + 7) | is_retained]


def convert_to_cents(shop: Shop, random: np.random.Generator) -> None:
    shop.orders["value"][shop.orders["time"] >= shop.first_day + 7] *= 100


def delay_orders(shop: Shop, random: np.random.Generator, days: float) -> None:
    shop.as_of = shop.end_day - 1.25
    shop.orders = shop.orders[shop.orders["time"] < shop.as_of - days]


def stall_mobile(shop: Shop, random: np.random.Generator) -> None:
    is_lost = (shop.dimensions["platform"] == "mobile") & (shop.exposed_at >= int(shop.exposed_at.min()) + 2)
    shop.exposed_at = np.where(is_lost, ORIGIN_DAY + 2 * DAY_COUNT, shop.exposed_at)


@dataclass(frozen=True)
class PlantedDefect:
    label: str
    plant: Callable[..., None]
    check_name: str  # or "pending", for units that must wait
    metric: str | None = None  # that on which the finding must be an error
    arguments: tuple[float, ...] = ()
    rate: float = 0.1


MISSING = "events_missing_in_variation"
PLANTED_DEFECTS = [
    PlantedDefect("A has no orders", drop_control_orders, MISSING, "conversion", (1, 1)),
    PlantedDefect("A has none from day 8", drop_control_orders, MISSING, "conversion", (1, 8)),
    PlantedDefect("A loses 30% from day 8", drop_control_orders, MISSING, "conversion", (0.3, 8)),
    PlantedDefect("The same at a rate of 20%", drop_control_orders, MISSING, "conversion", (0.3, 8), 0.2),
    PlantedDefect("25% of B's orders are resent after 1 s", repeat_orders, "duplicate_events", "count", (1,)),
    PlantedDefect("25% of B's orders are exact repeats", repeat_orders, "duplicate_events", "sum", (0,)),
    PlantedDefect("Ten bots in B", add_bots, "outlier_units", "count"),
    PlantedDefect("20% of A's values are null", remove_values, "null_values", "ratio", (0, 0.2)),
    PlantedDefect("25% of B's values are null", remove_values, "null_values", "ratio", (1, 0.25)),
    PlantedDefect("Orders are first tracked on day 8", start_tracking_late, "tracking_changed"),
    PlantedDefect("95% of orders are renamed on day 8", rename_orders, "tracking_changed"),
    PlantedDefect("Dollars become cents on day 8", convert_to_cents, "tracking_changed"),
    PlantedDefect("Orders are 1.9 days behind", delay_orders, "pending", None, (1.9,)),
    PlantedDefect("Orders load nightly, read at 18:00", delay_orders, "pending", None, (0.75,)),
    PlantedDefect("Refunds (2%) stopped 4 days ago", delay_orders, "pending", None, (4,), 0.02),
    PlantedDefect("Mobile's exposures stall after day 2", stall_mobile, "stale_exposures"),
]


def compute_z_score(result: Result, kind: str) -> float:
    """Return B's z score. A ratio's treats an order's value as independent of its unit's order count."""
    means, variance = [], 0.0
    for index in (0, 1):
        arm, counts = (result.metrics[KINDS.index(name)].variations[index] for name in (kind, "count"))
        if not counts.mean:
            means.append(0.0)
            continue
        scale = counts.mean if kind == "ratio" else 1
        means.append(arm.mean / scale)
        explained = means[-1] ** 2 * counts.variance if kind == "ratio" else 0
        variance += max(arm.variance - explained, 0) / arm.units / scale**2
    return (means[1] - means[0]) / max(variance, 1e-12) ** 0.5


def measure_false_alarms(seed: int, experiment_count: int) -> Counter:
    counts = Counter()
    for index in range(experiment_count):
        shop = simulate_shop(np.random.default_rng([seed, index]))
        result = run_checks(shop)
        errors = {finding.metric for finding in result.findings if finding.severity == "error"}
        has_error = shop.primary_metric in errors
        is_large_win = shop.true_lift >= 0.2 and compute_z_score(result, shop.primary_metric) >= SHIP_Z
        labels = {
            "error on the primary metric": has_error,
            "error on any metric": bool(errors),
            "warning": not has_error and (bool(result.findings) or result.is_stale),
            "warning, except stale weekly loads": not has_error
            and (bool(result.findings) or (result.is_stale and shop.load_days < 7)),
            f"stale source, load_days={shop.load_days}": result.is_stale,
            f"experiments, load_days={shop.load_days}": True,
            "wins with a true lift of 20% to 100%": is_large_win,
            "wins with a true lift of 20% to 100%, stopped": is_large_win and has_error,
        }
        counts.update(label for label, is_true in labels.items() if is_true)
        counts.update({f"check {finding.check_name}" for finding in result.findings})
    return counts


def measure_power(defect: PlantedDefect, seed: int, experiment_count: int) -> Counter:
    counts = Counter()
    for index in range(experiment_count):
        random = np.random.default_rng([seed, index, *defect.label.encode()])
        shop = simulate_shop(random, defect.rate)
        defect.plant(shop, random, *defect.arguments)
        result = run_checks(shop)
        findings = [finding for finding in result.findings if finding.check_name == defect.check_name]
        if defect.metric is None:
            counts["found"] += result.is_incomplete if defect.check_name == "pending" else bool(findings)
            dates = [format_day(shop.first_day + day) for day in (6, 7, 8)]
            counts["dated"] += any(date in finding.message for finding in findings for date in dates)
            continue
        severities = {finding.severity for finding in findings if finding.metric == defect.metric}
        is_stopped = any(
            each.severity == "error" and each.metric == defect.metric for each in result.findings
        )
        is_decisive = abs(compute_z_score(result, defect.metric)) >= SHIP_Z
        counts.update(found=bool(severities), decisive=is_decisive, stopped=is_decisive and is_stopped)
    return counts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=2026)
    parser.add_argument("--healthy", type=int, default=2000, help="number of healthy experiments")
    parser.add_argument("--planted", type=int, default=200, help="number of experiments for each defect")
    options = parser.parse_args()
    print(f"Of {options.healthy:,} healthy experiments:")
    for label, count in sorted(measure_false_alarms(options.seed, options.healthy).items()):
        print(f"  {label:50}{count:6}{count / options.healthy:8.2%}", flush=True)
    print(f"Of {options.planted:,} experiments with each defect:")
    for defect in PLANTED_DEFECTS:
        counts = +measure_power(defect, options.seed, options.planted)
        print(f"  {defect.label:42}{defect.check_name:30}{dict(counts)}", flush=True)


if __name__ == "__main__":
    main()
