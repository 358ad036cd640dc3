"""The large numbers at the top of a section, each as its text and its label."""

from collections.abc import Mapping

import numpy as np

from ballotbench.render.pages.race_table import RaceTable

Figure = tuple[str, str]


def score_figures(scores: Mapping[str, float], levels: list[str]) -> list[Figure]:
    """Return the main scores that are not missing, with the coverage at these interval levels."""
    formats_and_labels = {
        "rmse": (".2f", "RMSE, in points"),
        "bias": ("+z.2f", "bias; plus is too Democratic"),
        "brier": (".4f", "Brier score"),
        "accuracy": (".1%", "of calls right"),
    }
    for level in levels:
        formats_and_labels[f"coverage_{level}"] = (".1%", f"inside the {level}% interval")
    return [
        (format(scores[name], number_format), label)
        for name, (number_format, label) in formats_and_labels.items()
        if not np.isnan(scores.get(name, np.nan))
    ]


def national_share(nation: RaceTable) -> Figure:
    """Return the forecast in a table of one national row, with any interval in its label."""
    label = f"forecast national {nation.basis.measure}"
    if nation.has("low"):
        label += f"; {nation.inner_level}%: {nation['low'][0]:.1f} to {nation['high'][0]:.1f}"
    return f"{nation['own'][0]:.1f}", label


def national_figures(nation: RaceTable) -> list[Figure]:
    """Return the large numbers, with labels, that the page shows for a national forecast.

    `nation` has one row. The numbers are its forecast as published (`own`), its chance, the result
    and the error, each only if it is known.
    """
    figures = []
    if nation.has("own"):
        figures.append(national_share(nation))
    if nation.has("chance"):
        figures.append((nation["chance"][0], "Democrat wins the popular vote"))
    if nation.has("own_actual"):
        figures.append((f"{nation['own_actual'][0]:.1f}", f"actual {nation.basis.measure}"))
    if nation.has("error"):
        figures.append((f"{nation['error'][0]:+z.2f}", "error; plus is too Democratic"))
    return figures
