"""Loads the dashboard's data, and caches it until dbt rewrites the source."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Self

from facetlift.errors import InputError
from facetlift.notebook.analysis import analyze_experiment_by_group
from facetlift.sources.listing import Listing
from facetlift.sources.ratios import PARTS
from facetlift.sources.reading import Source, get_data_experiment_by_group, open_source
from facetlift.sources.results import Results


@dataclass(frozen=True)
class Snapshot:
    """One version of a source. It is the key of the caches below, so none can go stale."""

    path: Path
    schema: str | None
    version: Hashable

    @classmethod
    def capture(cls, path: Path, schema: str | None) -> Self:
        try:
            return cls(path, schema, open_source(path, schema).get_version())
        except InputError:  # the page reports the error when it reads the source
            return cls(path, schema, None)

    def open(self) -> Source:
        return open_source(self.path, self.schema)


@lru_cache(maxsize=2)
def load_listing(snapshot: Snapshot) -> Listing:
    return Listing.from_source(snapshot.open())


@lru_cache(maxsize=16)
def load_results(snapshot: Snapshot, experiment: str) -> Results:
    return Results.from_source(snapshot.open(), experiment)


@lru_cache(maxsize=16)
def load_segment_results(
    snapshot: Snapshot, experiment: str, metric: str, dimension: str, segment: str
) -> Results:
    """Analyse `metric` for the units of one segment."""
    unfiltered = load_results(snapshot, experiment)
    data = get_data_experiment_by_group(snapshot.open(), experiment, within={dimension: segment})
    parts = unfiltered.get_posteriors(metric, "overall")[list(PARTS)].iloc[0].dropna()
    data = data[data["metric"].isin([metric, *parts])]
    results = Results.from_analysis(analyze_experiment_by_group(data), experiment)
    return replace(results, filter_label=f"{unfiltered.get_dimensions(metric)[dimension]}: {segment}")
