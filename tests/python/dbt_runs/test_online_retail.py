"""examples/online_retail, on the real log of Chen, Sain and Guo (2012), with customers assigned at random."""

import pandas as pd
import pytest
from support.compare import where
from support.examples import build_example


@pytest.fixture(scope="module")
def project(real_data, tmp_path_factory):
    return build_example(
        "online_retail", tmp_path_factory.mktemp("example"), real_data / "online_retail.parquet"
    )


def test_the_only_finding_is_the_end_of_the_log(project):
    findings = project.rows("ab__health")
    assert {(row["experiment_id"], row["check_name"]) for row in findings} == {("last_weeks", "stale_events")}
    assert all("until 2011-12-09" in row["message"] for row in findings)


def test_nothing_wins(project):
    assert {row["verdict"] for row in project.rows("ab__posteriors")} == {"unclear", None}
    actions = {row["experiment_id"]: row["action"] for row in project.rows("ab__decisions")}
    assert actions == dict.fromkeys(["christmas", "easter", "summer", "last_weeks"], "too_close")


def test_reorders_over_christmas_equal_a_count_in_pandas(project, real_data):
    lines = (
        pd.read_parquet(real_data / "online_retail.parquet")
        .dropna(subset="CustomerID")
        .query("Quantity >= 0")
    )
    orders = lines.groupby(["CustomerID", "InvoiceNo"])["InvoiceDate"].min().reset_index()
    exposed = orders.groupby("CustomerID")["InvoiceDate"].transform("min") + pd.Timedelta(hours=1)
    orders["is_again"] = (orders["InvoiceDate"] - exposed).between(
        pd.Timedelta(0), pd.Timedelta(days=28), "left"
    )
    again = orders[exposed < "2011-01-31"].groupby("CustomerID")["is_again"].any()
    arms = where(project.rows("ab__counts"), experiment_id="christmas", metric="reorder", dimension="overall")
    assert [sum(row[name] for row in arms) for name in ("units", "successes")] == [len(again), again.sum()]
