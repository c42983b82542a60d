"""Every metric, declared once. Budgets, results, baselines and reports all follow this table.

`--help` reads it, so it imports nothing heavy.
"""

import re
from typing import NamedTuple

DEFAULT_MAX_GROWTH = 2.0
"""The percentage by which a headline metric may exceed its baseline."""


class Metric(NamedTuple):
    """A figure that a case can measure, and be held to."""

    title: str
    in_bytes: bool
    is_headline: bool
    """Whether the reports' tables show it, and a baseline limits its growth by default."""


METRICS = {
    "flash": Metric("Flash", in_bytes=True, is_headline=True),
    "ram": Metric("RAM", in_bytes=True, is_headline=True),
    # These two are part of RAM. By themselves they are often so small that any change is large.
    "stack": Metric("Stack", in_bytes=True, is_headline=False),
    "heap": Metric("Heap", in_bytes=True, is_headline=False),
    "instructions": Metric("Instructions", in_bytes=False, is_headline=True),
    "cycles": Metric("Cycles", in_bytes=False, is_headline=True),
}
"""By the name that configs, results and the record stream use."""

HEADLINES = tuple(name for name, metric in METRICS.items() if metric.is_headline)


def growth_limit(text: str) -> tuple[str, float | None]:
    """Reads `[METRIC=]PERCENT`. The metric may be empty, and `off` is None. Raises ValueError."""
    metric, _, limit = text.lower().rpartition("=")
    if metric and metric not in METRICS:
        raise ValueError(f"'{metric}' is not one of {', '.join(METRICS)}")
    if not re.fullmatch(r"\d{1,9}(\.\d+)?%?|off", limit):
        raise ValueError(f"'{limit}' is neither a percentage, like 2.5%, nor off")
    return metric, None if limit == "off" else float(limit.removesuffix("%"))
