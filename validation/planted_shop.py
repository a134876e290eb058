"""Planted effects in an untidy, simulated log, found through dbt: python -m validation.planted_shop

Visitors log in on several devices, and their orders are logged under the user, some of them twice. The
variation brings half as many orders again, each 26% smaller, and slows pages by 15% on mobile only.
Schools are randomised whole, in one experiment with an effect and in forty without.
"""

from io import StringIO

import numpy as np
import pandas as pd

from validation.warehouse import built

START, HOUR = pd.Timestamp("2026-03-01"), pd.Timedelta(hours=1)
USERS, SCHOOLS, PUPILS, NULL_TESTS = 30_000, 80, 6_000, 40
METRICS = """
metric,kind,event_name,window_hours,delay_hours,numerator,denominator,quantile,value_column,direction,cuped_days
revenue,sum,orders,168,,,,,Amount,,
order_count,count,orders,168,,,,,,,
order_value,ratio,,,,revenue,order_count,,,,28
week_two,conversion,loads,168,168,,,,,,
p95,quantile,loads,168,,,,95%,ms,decrease,
passed,conversion,exams,,,,,,,,
"""
TRUE_LIFTS = {
    ("shop", "order_count", "all"): 0.5,
    ("shop", "order_value", "all"): -0.26,
    ("shop", "revenue", "all"): 0.11,
    ("shop", "week_two", "all"): 0.2,
    ("shop", "p95", "mobile"): 0.15,
    ("shop", "p95", "web"): 0,
    ("schools", "passed", "all"): 0.3,
}


def simulate_shop(random: np.random.Generator) -> dict[str, pd.DataFrame]:
    """A tenth of the users get a second device, later. Users' ids collide with other people's visitors'."""
    is_b, is_mobile = random.random((2, USERS)) < 0.5
    at = START + random.uniform(0, 240, USERS) * HOUR
    pace, typical, slowness = random.gamma(1, 0.4, USERS), *random.lognormal(0, [[0.4], [0.2]], (2, USERS))

    def events(counts: np.ndarray, first_hour: int, hours: int) -> tuple[np.ndarray, pd.DataFrame]:
        who = np.repeat(np.arange(USERS), counts)
        times = at[who] + random.uniform(first_hour, first_hour + hours, len(who)) * HOUR
        return who, pd.DataFrame({"unit_id": who, "occurred_at": times, "unit_type": "Visitor"})

    orders = []
    for is_treated, weeks, first_hour in ((is_b, 1, 0), (np.zeros(USERS, bool), 4, -672)):
        who, rows = events(random.poisson(weeks * pace * (1 + 0.5 * is_treated)), first_hour, 168 * weeks)
        amount = typical[who] * random.gamma(4, 10, len(who)) * (1 - 0.26 * is_treated[who])
        orders.append(rows.assign(unit_id=USERS - who, unit_type="user ", amount=amount, status="Paid"))
    paid = pd.concat(orders, ignore_index=True).rename_axis("event_id").reset_index()
    tests = paid.sample(500, random_state=0).assign(status="test", amount=1e5, event_id=-np.arange(1, 501))

    who, loads = events(np.minimum(random.zipf(2.2, USERS), 300), 0, 168)
    loads["ms"] = (
        slowness[who] * random.lognormal(6, 0.4, len(who)) * (1 + 0.15 * (is_b & is_mobile)[who])
    ).round()
    returns = events(1 * (random.random(USERS) < 0.2 + 0.04 * is_b), 168, 168)[1]
    exposures = pd.DataFrame(
        {
            "experiment_id": "Shop",
            "unit_id": np.arange(USERS),
            "variation": np.where(is_b, "B", "a"),
            "exposed_at": at,
            "platform": np.where(is_mobile, "mobile", "web"),
        }
    )
    second = exposures[::10].assign(unit_id=lambda rows: rows["unit_id"] + USERS, exposed_at=at[::10] + HOUR)
    visitors = pd.concat([exposures, second])["unit_id"]
    return {
        "exposures": pd.concat([exposures, second, exposures[:50].assign(experiment_id="typo")]),
        "orders": pd.concat([paid, paid[::7], tests]),
        "loads": pd.concat([loads, returns]),
        "identities": pd.DataFrame(
            {
                "unit_type": "visitor",
                "unit_id": visitors,
                "alias_type": "user",
                "alias_id": USERS - visitors % USERS,
            }
        ),
    }


def simulate_schools(random: np.random.Generator) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Each experiment has pupils of its own, in schools of uneven size."""
    frames = []
    for number, name in enumerate(["schools", *(f"null {n}" for n in range(NULL_TESTS))]):
        sizes = random.lognormal(0, 0.6, SCHOOLS)
        school = random.choice(SCHOOLS, PUPILS, p=sizes / sizes.sum())
        rate = random.beta(8, 12, SCHOOLS)[school] * (1 + 0.3 * (school % 2) * (name == "schools"))
        columns = {"experiment_id": name, "cluster_id": school, "variation": np.where(school % 2, "b", "a")}
        pupils = {"unit_id": number * PUPILS + np.arange(PUPILS), "passed": random.random(PUPILS) < rate}
        frames.append(pd.DataFrame(columns | pupils).assign(exposed_at=START))
    exposures = pd.concat(frames)
    exams = exposures.loc[exposures["passed"], ["unit_id"]].assign(
        occurred_at=START + HOUR, unit_type="pupil"
    )
    return exposures.drop(columns="passed"), exams


def main() -> None:
    random = np.random.default_rng(0)
    tables = simulate_shop(random)
    pupils, tables["exams"] = simulate_schools(random)
    tables["exposures"] = pd.concat([tables["exposures"], pupils])
    wanted = [("shop", "visitor", "order_value"), ("typo", "vistor", "revenue")]
    wanted += [(name, "pupil", "passed") for name in pupils["experiment_id"].unique()]
    experiments = pd.DataFrame(wanted, columns=["experiment_id", "unit_type", "primary_metric"])
    listed = experiments.rename(columns={"primary_metric": "metric"}).drop(columns="unit_type")
    tables |= {
        "experiments": experiments.assign(control_variation="A", ended_at="2026-03-12"),
        "metrics": pd.read_csv(StringIO(METRICS), dtype=str),
        "experiment_metrics": pd.concat(
            [listed, listed[:1].assign(metric="p95"), listed[:1].assign(metric="week_two")]
        ),
        "metric_filters": pd.DataFrame(
            {"metric": ["revenue", "order_count"], "attribute": "status", "value": "paid"}
        ),
    }
    settings = {"ab_events": ["orders", "loads", "exams"], "ab_exposure_dimensions": ["platform"]}
    with built(tables, START + 720 * HOUR, **settings) as (warehouse, _):
        rows = warehouse.sql("from ab__posteriors where not is_control").df()
        found = rows.set_index(["experiment_id", "metric", "segment"]).loc[list(TRUE_LIFTS)]
        shown = found[["lift", "lift_lower", "lift_upper", "verdict"]].assign(truth=TRUE_LIFTS.values())
        print(shown.round(3).to_string())
        nulls = rows[rows["experiment_id"].str.startswith("null") & (rows["dimension"] == "overall")]
        print("A/A tests of schools:", nulls["verdict"].value_counts().to_dict())
        for query in (
            "select experiment_id, check_name, message from ab__health",
            "select experiment_id, action, reason from ab__decisions where experiment_id not like 'null%'",
        ):
            print(*warehouse.sql(query).fetchall(), sep="\n")


if __name__ == "__main__":
    main()
