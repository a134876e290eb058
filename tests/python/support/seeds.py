"""Definition seeds, and the ways in which spreadsheets save them."""

import csv
import io

SEEDS = {
    "experiments": [
        ["experiment_id", "control_variation", "name", "started_at", "planned_days"],
        ["007", "no", 'Zoë\'s "big", bold menu', "2026-03-01", "14"],
        ["1e5", "NA", "", "2026-03-02 09:30:00", ""],
    ],
    "metrics": [
        ["metric", "event_name", "kind", "window_hours", "is_guardrail", "cap_quantile"],
        ["010", "1.10", "sum", "1.5", "false", "0.99"],
        ["020", "1.20", "", "", "true", ""],
    ],
    "variations": [["experiment_id", "variation", "weight"], ["007", "no", "0.75"], ["007", "null", "0.25"]],
}


def saved(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **{"lineterminator": "\n", **dialect}).writerows(rows)
    return text.getvalue()


def retyped(*changes):
    """Saves a seed with some cells typed another way."""
    return lambda rows: saved([dict(changes).get(cell, cell) for cell in row] for row in rows)
