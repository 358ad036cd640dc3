"""Publishers' layouts, each put in common terms."""

from ballotbench.readers.cells.sheet import Sheet
from ballotbench.readers.forecasts import fivethirtyeight
from ballotbench.readers.forecasts.options import Layout, keep


def _economist_topline(sheet: Sheet) -> None:
    # The dem_average columns are the poll average. The file states no level; its draws imply 95%.
    keep(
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


def _economist_draws(sheet: Sheet) -> None:
    sheet.cells = sheet.cells.rename(columns={"natl_pop_vote": "us"})


# In order of preference.
_ESTIMATES = {"est_share_2p": "share", "est_share": "all_vote_share", "est_diff": "all_vote_margin"}


def _buzzfeed(sheet: Sheet) -> None:
    sheet.cells = sheet.cells.dropna(axis="columns", how="all")
    given = [(name, kind) for name, kind in _ESTIMATES.items() if sheet.find([name])][:1]
    names = {name: name for name in ("date", "model", "state", "party", "win_prob")}
    keep(sheet, names | dict(given))


def _data_diary(sheet: Sheet) -> None:
    sheet.cells = sheet.cells.rename(columns={"theta": "share"})
    sheet.headers["share"] = sheet.typed("theta")


LAYOUTS = (
    *fivethirtyeight.LAYOUTS,
    Layout(
        "The Economist's topline, whose intervals are taken as 95%",
        ("dem_average_mean", "projected_vote_mean", "projected_win_prob"),
        _economist_topline,
    ),
    Layout(
        "The Economist's simulations, of 2020 unless --election says otherwise",
        ("draw", "dem_ev", "natl_pop_vote"),
        _economist_draws,
        {"election": 2020},
    ),
    Layout("BuzzFeed's collection of 2016", ("office", "party", *_ESTIMATES), _buzzfeed),
    Layout("The Data Diary's shares", ("theta", "lower", "upper", "run_date"), _data_diary),
)
