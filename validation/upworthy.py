"""The Upworthy Research Archive's exploratory tests in one call: python -m validation.upworthy

Data: Matias, Munger, Aubin Le Quere and Ebersole, Scientific Data 8, 195 (2021). Its publishers warn that
randomisation was probably broken for half a year, which the sample-ratio check should notice.
"""

from pathlib import Path

import pandas as pd

from facetlift import Analysis, analyze_experiment_by_group
from validation.frames import data_folder

BROKEN = ("2013-06-25", "2014-01-10")


def analyze_upworthy(directory: Path) -> tuple[Analysis, pd.DataFrame]:
    """The analysis, and per test whether it ran in the broken period and whether it is flagged."""
    arms = pd.read_parquet(directory / "upworthy.parquet")
    data = arms.rename(
        columns={
            "test_id": "experiment_id",
            "arm": "variation",
            "impressions": "units",
            "clicks": "successes",
        }
    )
    # The archive names no control, so each test's first arm stands in.
    data["is_control"] = data["variation"] == data.groupby("experiment_id")["variation"].transform("min")
    result = analyze_experiment_by_group(data, weights="equal")
    started = pd.to_datetime(data.groupby("experiment_id")["created_on"].min())
    flagged = result.health.loc[result.health["check_name"] == "sample_ratio", "experiment_id"]
    return result, pd.DataFrame({"broken": started.between(*BROKEN), "flagged": started.index.isin(flagged)})


def main() -> None:
    result, tests = analyze_upworthy(data_folder())
    print(f"{len(tests):,} tests, {len(result.table):,} arms")
    print(tests.groupby("broken")["flagged"].agg(["size", "sum", "mean"]).round(4))


if __name__ == "__main__":
    main()
