"""Recognise the files of known publishers, and give them headers that the reader knows."""

from dataclasses import replace

from ballotbench.readers.cells.sheet import Sheet
from ballotbench.readers.forecasts import fivethirtyeight
from ballotbench.readers.forecasts.layout import Layout, keep_columns
from ballotbench.readers.forecasts.options import Options

_BUZZFEED_ESTIMATES = {
    "est_share_2p": "share",
    "est_share": "all_vote_share",
    "est_diff": "all_vote_margin",
}
"""Our name for each of BuzzFeed's point forecasts, in order of preference."""


def adapt_publisher_layout(sheet: Sheet, options: Options) -> Options:
    """Rewrite a sheet that has a known publisher's layout, and return the options to read it with.

    Nothing changes if the user has named a column of figures, since they mean the file's own.
    """
    if options.figure_columns:
        return options
    for layout in LAYOUTS:
        if len(sheet.find(layout.headers)) == len(layout.headers):
            layout.adapt(sheet)
            sheet.publisher = layout.publisher
            sheet.notes.insert(0, f"Layout: {layout.title}")
            for name, default in layout.default_options.items():
                if getattr(options, name) is None:
                    options = replace(options, **{name: default})
            break
    return options


def _adapt_economist_topline(sheet: Sheet) -> None:
    """Keep The Economist's projections, and drop its poll averages (`dem_average_*`).

    The file states no level for its intervals. Its published draws imply 95%.
    """
    keep_columns(
        sheet,
        {
            "state": "state",
            "date": "date",
            "projected_vote_mean": "dem_share",
            "projected_vote_low": "dem_lo95",
            "projected_vote_high": "dem_hi95",
            "projected_win_prob": "dem_win_prob",
        },
    )


def _adapt_economist_draws(sheet: Sheet) -> None:
    """Name the column of the national vote for its unit, as the states' columns are named."""
    sheet.cells = sheet.cells.rename(columns={"natl_pop_vote": "us"})


def _adapt_buzzfeed(sheet: Sheet) -> None:
    """Keep the win probability, and the best point forecast that this forecaster filled in."""
    sheet.cells = sheet.cells.dropna(axis="columns", how="all")
    new_names = {name: name for name in ("date", "model", "state", "party", "win_prob")}
    estimates = [name for name in _BUZZFEED_ESTIMATES if sheet.find([name])]
    if estimates:
        new_names[estimates[0]] = _BUZZFEED_ESTIMATES[estimates[0]]
    keep_columns(sheet, new_names)


def _adapt_data_diary(sheet: Sheet) -> None:
    """Rename `theta`, which is The Data Diary's name for the Democratic two-party share."""
    sheet.cells = sheet.cells.rename(columns={"theta": "share"})
    sheet.headers["share"] = sheet.typed("theta")


LAYOUTS = (
    *fivethirtyeight.LAYOUTS,
    Layout(
        "The Economist's topline, whose intervals are taken as 95%",
        ("dem_average_mean", "projected_vote_mean", "projected_win_prob"),
        _adapt_economist_topline,
    ),
    Layout(
        "The Economist's simulations, of 2020 unless --election says otherwise",
        ("draw", "dem_ev", "natl_pop_vote"),
        _adapt_economist_draws,
        {"election": 2020},
    ),
    Layout(
        "BuzzFeed's collection of 2016", ("office", "party", *_BUZZFEED_ESTIMATES), _adapt_buzzfeed
    ),
    Layout("The Data Diary's shares", ("theta", "lower", "upper", "run_date"), _adapt_data_diary),
)
