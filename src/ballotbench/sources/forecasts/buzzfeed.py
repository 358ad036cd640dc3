"""The common layout in which BuzzFeed News collected the forecasts of 2016."""

from ballotbench.data.sheet import Sheet
from ballotbench.sources.forecasts.options import Layout, keep

# In order of preference.
_ESTIMATES = {"est_share_2p": "share", "est_share": "all_vote_share", "est_diff": "all_vote_margin"}


def _presidential(sheet: Sheet) -> None:
    office = sheet.find(["office"])[0]
    president = sheet.cells[office].astype("str").str.upper() == "P"
    if not president.any():
        raise sheet.error("no row is for president (office P). Give a presidential forecast.")
    if not president.all():
        sheet.notes.append(f"Not for president, left out: {(~president).sum():,} rows")
    sheet.cells = sheet.cells[president].dropna(axis="columns", how="all")
    given = [(name, kind) for name, kind in _ESTIMATES.items() if sheet.find([name])][:1]
    names = {name: name for name in ("date", "model", "state", "party", "win_prob")}
    keep(sheet, names | dict(given))


LAYOUT = Layout("BuzzFeed's collection of 2016", ("office", "party", *_ESTIMATES), _presidential)
