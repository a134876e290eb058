"""A/A tests on a real log, and what CUPED gains there: python -m validation.online_retail

Online Retail (Chen, Sain and Guo, 2012) is a year of one shop's invoices. Customers are assigned at random.
"""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

import facetlift
from facetlift.analysis.history import history
from validation.frames import data_folder

DAY = pd.Timedelta(days=1)
STARTS = pd.to_datetime(["2011-06-15", "2011-07-15", "2011-08-15", "2011-09-15", "2011-10-15", "2011-11-15"])
Measure = Callable[[np.ndarray], dict]  # from which customers are in an arm, to the arm's row


def read_orders(directory: Path) -> pd.DataFrame:
    """One row an invoice that has a customer and is no return. `unit` numbers customers by first order."""
    lines = (
        pd.read_parquet(directory / "online_retail.parquet").dropna(subset="CustomerID").query("Quantity > 0")
    )
    orders = (
        lines.assign(amount=lines["Quantity"] * lines["UnitPrice"])
        .groupby("InvoiceNo")
        .agg(
            customer=("CustomerID", "first"),
            at=("InvoiceDate", "min"),
            amount=("amount", "sum"),
            items=("Quantity", "sum"),
        )
        .sort_values("at", kind="stable")
    )
    return orders.assign(unit=pd.factorize(orders["customer"])[0])


def compute_metrics(orders: pd.DataFrame) -> dict[str, Measure]:
    """A customer is exposed at their first order. Retention is another order from 7 to 35 days later."""
    unit, items = orders["unit"].to_numpy(), orders["items"].to_numpy()
    revenue, count = np.bincount(unit, orders["amount"]), np.bincount(unit)
    age = (orders["at"] - orders.groupby("unit")["at"].transform("min")) / DAY
    returned = np.bincount(unit, age.between(7, 35, inclusive="left")) > 0

    def order_size(arm: np.ndarray) -> dict:
        own = arm[unit]
        return facetlift.quantile_moments(items[own], unit[own], 0.9)

    return {
        "order value": lambda arm: facetlift.moments(revenue[arm], denominator=count[arm]),
        "retention": lambda arm: {"units": arm.sum(), "successes": returned[arm].sum()},
        "p90 of order size": order_size,
    }


def run_aa_tests(measure: Measure, customers: int, share: float, runs: int, looks: int = 1) -> pd.Series:
    """Shares of tests. With several looks, customers enter in the order of their first orders."""
    random, rows = np.random.default_rng([runs, looks]), []
    for run in range(runs):
        is_b = random.random(customers) < share
        for look in range(1, looks + 1):
            is_in = np.arange(customers) < customers * look / looks
            key = {"experiment_id": str(run), "as_of_date": STARTS[0] + look * DAY, "is_final": looks == 1}
            for name, arm in (("a", ~is_b), ("b", is_b)):
                rows.append(key | {"variation": name, "is_control": name == "a"} | measure(arm & is_in))
    table = history(pd.DataFrame(rows)).query("variation == 'b'")
    seen = pd.DataFrame({name: table["verdict"] == name for name in ("better", "worse")})
    seen = seen.assign(any=seen.any(axis=1), ok=table["status"] == "ok")
    ok = table[seen["ok"]]
    covered = ((ok["difference_lower"] <= 0) & (ok["difference_upper"] >= 0)).mean()
    return pd.concat([seen.groupby(table["experiment_id"]).any().mean(), pd.Series({"covered": covered})])


def measure_cuped(orders: pd.DataFrame, start: pd.Timestamp, runs: int, effect: float = 0) -> pd.DataFrame:
    """Customers who ordered before `start`, over the next 14 days, with 182 days of covariate.

    The variation spends `effect` more, as a share, and converts that share of those who would not have.
    """
    customers = orders.loc[orders["at"] < start, "unit"].max() + 1
    before = orders[orders["at"].between(start - 182 * DAY, start, inclusive="left")]
    after = orders[orders["at"].between(start, start + 14 * DAY, inclusive="left")]

    def total(rows: pd.DataFrame, values: pd.Series | None = None) -> np.ndarray:
        return np.bincount(rows["unit"], values, minlength=customers)[:customers]

    days = total(before.assign(day=before["at"].dt.floor("D")).drop_duplicates(["unit", "day"]))
    pairs = {
        "conversion, ordered before": (total(after) > 0, days > 0),
        "conversion": (total(after) > 0, np.log1p(days / 4)),
        "revenue": (total(after, after["amount"]), total(before, before["amount"])),
    }
    random, rows = np.random.default_rng(start.day_of_year), []
    for run in range(runs):
        is_b = random.random(customers) < 0.5
        for metric, (y, x) in pairs.items():
            treated = y | (random.random(customers) < effect) if y.dtype == bool else (1 + effect) * y
            for name, arm, seen in (("a", ~is_b, y), ("b", is_b, treated)):
                successes = {"successes": seen[arm].sum()} if y.dtype == bool else {}
                measures = facetlift.moments(seen[arm], covariate=x[arm]) | successes
                rows.append({"experiment_id": str(run), "metric": metric, "variation": name} | measures)
    truth = pd.Series(
        {name: effect * (~y if y.dtype == bool else y).mean() for name, (y, _) in pairs.items()}
    )
    table = facetlift.analyze_experiment_by_group(pd.DataFrame(rows), control="a").table
    by_metric = table[~table["is_control"]].groupby("metric")
    return pd.DataFrame(
        {
            "variance removed": by_metric["variance_reduction"].mean(),
            "bias / sd": (by_metric["difference"].mean() - truth) / by_metric["difference"].std(),
        }
    )


def main() -> None:
    orders = read_orders(data_folder())
    customers, rows = orders["unit"].max() + 1, {}
    for name, measure in compute_metrics(orders).items():
        for share in (0.5, 0.1):
            rows[name, share, "one look"] = run_aa_tests(measure, customers, share, 4000)
            rows[name, share, "28 looks"] = run_aa_tests(measure, customers, share, 200, looks=28)
    print((100 * pd.DataFrame(rows).T).round(1).to_string())
    for effect in (0, 0.05):
        gains = pd.concat({start.date(): measure_cuped(orders, start, 1000, effect) for start in STARTS})
        print(f"With an effect of {effect}:", gains.unstack().round(3).to_string(), sep="\n")


if __name__ == "__main__":
    main()
