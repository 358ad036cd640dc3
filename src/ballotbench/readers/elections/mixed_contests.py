"""Columns whose cells show rows of other contests, though no header says that they hold offices."""

import re

from ballotbench.core.text import listed
from ballotbench.readers.cells.sheet import Sheet
from ballotbench.readers.elections import row_offices
from ballotbench.readers.offers import Offer

_OFFICE = re.compile(
    r"(?i)(\d{4} )?(u\.? ?s\.? |united states |state )?"
    r"(pres(ident(ial)?)?|sen(ate|ator)?|gov(ernor|ernorship)?|gubernatorial|house|congress)"
    r"( (race|election|general|\d{4}))?"
)
"""A whole cell that names an office, as "U.S. Senate" does and "Senate District 36" does not."""
_PRIMARY = re.compile(r"(?i)((dem|rep|gop)\w* )?(primary|caucus)( election| run.?off)?")
_NATIONAL_QUESTION = re.compile(r"(?i)generic.?ballot|(.*[ _-])?(approval|favou?rability)")
"""What lists of polls have among their offices, as in "generic-ballot" and "pres_approval"."""
_KIND_OF_CONTEST = re.compile(r"election|contest|((election|contest|race|poll)_?)?(type|category)")
"""A header that may stand over offices, but also over years or stages."""
_MOST_LABELS = 30
"""A column with more different cells than this holds something else than kinds of contest."""


def adopt_office_column(sheet: Sheet) -> None:
    """Take a column such as `type` or `election` as the office, if it holds nothing but offices."""
    if row_offices.office_column(sheet) or "office" in sheet.cells:
        return
    for column in filter(_KIND_OF_CONTEST.fullmatch, sheet.cells.select_dtypes("str")):
        cells = sheet.cells[column]
        labels = [
            label for label in cells.dropna().unique() if not _NATIONAL_QUESTION.fullmatch(label)
        ]
        if labels and not cells.hasnans and all(map(_OFFICE.fullmatch, labels)):
            # A label such as "2022 Senate" also gives the year, so that column must stay as well.
            sheet.cells["office"] = cells
            sheet.headers["office"] = sheet.typed(column)
            if not cells.str.contains(r"\d{4}").any():
                sheet.cells = sheet.cells.drop(columns=column)
            sheet.notes.append(f"{sheet.typed(column)} is taken as the office, by its cells.")
            return


def refuse_mixed_contests(sheet: Sheet) -> None:
    """Refuse a file with an unused column whose cells name other offices, or primaries.

    Their rows would otherwise be pooled with the general election's, whatever the header says.
    """
    office = sheet.data.races.office
    # A column such as `election_type` is read for its primaries, but may hold offices as well.
    judged = [column for column in sheet.used if column != sheet.column("stage")]
    for column in sheet.cells.select_dtypes("str").columns.difference(judged):
        labels = sheet.cells[column].dropna().unique().tolist()
        if len(labels) > _MOST_LABELS:
            continue
        offices = [label for label in labels if _OFFICE.fullmatch(label)]
        others = [label for label in labels if _PRIMARY.fullmatch(label)]
        if len(offices) >= len(labels) / 2:
            others += [label for label in offices if not re.search(office.cell_pattern, label)]
        if not others:
            continue
        header = sheet.typed(column)
        raise sheet.error(
            f"{header} holds {listed(others)}, so not every row is of the general election for "
            f"{office}.",
            [
                Offer({"drop": {header: others}}, "Those rows are left out."),
                Offer({"ignore": [header]}, f"{header} means something else, and all rows count."),
            ],
        )
