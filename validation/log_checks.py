"""False alarms and power of the checks on logs, through dbt: python -m validation.log_checks

It takes about twenty minutes on two cores.
"""

from collections.abc import Callable

import numpy as np
import pandas as pd

from validation import shops
from validation.shops import DAYS, Shop
from validation.warehouse import Warehouse

CHECKS = [
    *("split_changed", "events_before_exposure", "unusable_rows", "incomplete_events", "stale_events"),
    *("inputs_purged", "date_only_events", "rolled_out", "duplicate_events", "pre_period_imbalance"),
    *("unmatched_dimension", "unmatched_condition"),
]
SHOPS, RUNS = 50, 10
Fault = Callable[[Shop, int, int], None]  # given a shop, and its one experiment's first and last day


def findings(some: list[Shop], today: float, overnight: Callable[[Shop], None] | None = None) -> pd.DataFrame:
    """Of a run today, or of the next day's if something happens overnight."""
    settings = {"ab_events": [shop.name for shop in some], "ab_dimension_models": ["regions"]}
    with Warehouse(shops.tables(some, today), ab_exposure_dimensions=["platform"], **settings) as warehouse:
        warehouse.run(shops.START + pd.Timedelta(days=today), "--select", "+ab__health")
        if overnight:
            for shop in some:
                overnight(shop)
            warehouse.load(shops.tables(some, today + 1))
            warehouse.run(shops.START + pd.Timedelta(days=today + 1), "--select", "+ab__health")
        found = warehouse.query("from ab__health")
    return found[found["check_name"].isin(CHECKS)]


def forget_some_people(shop: Shop) -> None:
    shop.orders, shop.exposures = (rows[rows["unit"] % 100 != 0] for rows in (shop.orders, shop.exposures))


def false_alarms() -> None:
    found = []
    for run in range(RUNS):
        random = np.random.default_rng(run)
        some = [shops.healthy_shop(random, f"shop_{run}_{number}", 4) for number in range(SHOPS)]
        found.append(findings(some, DAYS - 8 + 0.73 * run, forget_some_people))
    alarms, count = pd.concat(found), 4 * SHOPS * RUNS
    print(f"Of {count:,} healthy experiments, those with a finding:")
    print(alarms.groupby(["severity", "check_name"])["experiment_id"].nunique().to_string())
    for severity, experiments in alarms.groupby("severity")["experiment_id"].nunique().items():
        print(f"any {severity}: {experiments / count:.2%}", flush=True)


def events_begin_late(shop: Shop, first: int, last: int) -> None:
    shop.orders = shop.orders[shop.orders["at"] > first + 5]


def dates_only(shop: Shop, first: int, last: int) -> None:
    shop.orders["at"] = np.floor(shop.orders["at"])


def local_times(shop: Shop, first: int, last: int) -> None:
    """Five hours early, where B has half as many orders again."""
    treated = shop.exposures.query("variation == 'B'").drop_duplicates("unit")
    share = treated["unit"].isin(shop.orders["unit"]).mean()
    more = treated[["unit", "at"]].sample(frac=share / 2, random_state=0).assign(value=10.0, loaded_at=0)
    shop.orders = pd.concat([shop.orders, more]).eval("at = at - 5 / 24")


def ramp(shop: Shop, first: int, last: int) -> None:
    """B has half its share in the first five days."""
    rows = shop.exposures
    early = rows.query("at < @first + 5 and variation == 'B' and unit % 2 == 0")["unit"]
    rows.loc[rows["unit"].isin(early), "variation"] = "A"


def rollout(shop: Shop, first: int, last: int) -> None:
    shop.exposures.loc[shop.exposures["at"] >= last, "variation"] = "B"
    shop.window_hours = 168


def lost_ids(shop: Shop, first: int, last: int) -> None:
    """Of 15% of the orders."""
    shop.orders["unit"] = shop.orders["unit"].mask(shop.orders["unit"] % 20 < 3)


def no_regions(shop: Shop, first: int, last: int) -> None:
    shop.regions = shop.regions[:0]


def misspelt_value(shop: Shop, first: int, last: int) -> None:
    shop.conditions = shop.experiments[["experiment_id"]].merge(
        pd.DataFrame({"attribute": "platform", "value": ["web", "ap"]}), how="cross"
    )


def purge(shop: Shop) -> None:
    shop.orders = shop.orders[shop.orders["at"] > shop.experiments["first"][0] + 3]


FAULTS: dict[Fault, str] = {
    events_begin_late: "incomplete_events",
    dates_only: "date_only_events",
    local_times: "events_before_exposure",
    ramp: "split_changed",
    rollout: "rolled_out",
    lost_ids: "unusable_rows",
    no_regions: "unmatched_dimension",
    misspelt_value: "unmatched_condition",
}


def finished_shops(name: str) -> list[Shop]:
    random, found = np.random.default_rng(list(name.encode())), []
    while len(found) < SHOPS:
        shop = shops.healthy_shop(random, f"{name}_{len(found)}", 1, is_busy=True)
        if shop.experiments["last"][0] <= DAYS - 7:
            found.append(shop)
    return found


def power() -> None:
    print(f"Of {SHOPS} experiments with each fault, those with its finding:")
    for fault, check in FAULTS.items():
        some = finished_shops(fault.__name__)
        for shop in some:
            fault(shop, *shop.experiments.loc[0, ["first", "last"]])
        found = findings(some, DAYS).query("check_name == @check")
        print(f"{fault.__name__:20}{check:25}{found['experiment_id'].nunique()}", flush=True)
    found = findings(finished_shops("purge"), DAYS, purge).query("check_name == 'inputs_purged'")
    print(f"{'purge':20}{'inputs_purged':25}{found['experiment_id'].nunique()}")


if __name__ == "__main__":
    false_alarms()
    power()
