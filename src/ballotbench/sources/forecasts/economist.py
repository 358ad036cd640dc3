"""The Economist's forecast of 2020: its topline and its simulations."""

from ballotbench.data.sheet import Sheet
from ballotbench.sources.forecasts.options import Layout, keep


def _topline(sheet: Sheet) -> None:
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


def _draws(sheet: Sheet) -> None:
    sheet.cells = sheet.cells.rename(columns={"natl_pop_vote": "us"})


LAYOUTS = (
    Layout(
        "The Economist's topline, whose intervals are taken as 95%",
        ("dem_average_mean", "projected_vote_mean", "projected_win_prob"),
        _topline,
    ),
    Layout(
        "The Economist's simulations, of 2020 unless --election says otherwise",
        ("draw", "dem_ev", "natl_pop_vote"),
        _draws,
        {"election": 2020},
    ),
)
