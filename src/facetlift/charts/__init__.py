"""Every chart, as an Altair object. The notebook, the report and the dashboard all draw these."""

from facetlift.charts.curves import density_chart
from facetlift.charts.forecast import power_chart, value_chart
from facetlift.charts.history import lift_history_chart, probability_history_chart
from facetlift.charts.segments import contribution_chart, forest_chart

__all__ = [
    "contribution_chart",
    "density_chart",
    "forest_chart",
    "lift_history_chart",
    "power_chart",
    "probability_history_chart",
    "value_chart",
]
