import pandas as pd
import pytest
from reading import MAX_BYTES, MAX_ROWS, parse_cells, read_table, shares_by_state

from ballotbench.core.errors import UserError

TABLE = pd.DataFrame({"state": ["Ohio", "Utah"], "dem": [45.5, 39.0]})


def read(tmp_path, content, name="file.csv"):
    path = tmp_path / name
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return read_table(path)


@pytest.mark.parametrize(
    "text",
    [
        "\ufeffstate,dem\r\nOhio,45.5\r\nUtah,39\r\n",
        "sep=;\nState;DEM\nOhio;45,5\nUtah;39,0",
        "state\tdem\nOH\t45.5%\n49\t39 %\n",
        "Election, my forecast\n\n,\n State , Dem (%) \n\nOhio, 0.455\n,\nUtah, .39\n\n\n",
        "state,dem,\n,per cent,\nOhio,45.5,\n# checked\nUtah,39,\nTotal,84.5,\nSource: my own,,\n",
        "state,dem\nOhio,45.5,\nstate,dem\nUtah,39,\n",
    ],
)
def test_a_text_file_however_saved_gives_the_same_figures(tmp_path, text):
    assert shares_by_state(read(tmp_path, text)) == {"OH": 45.5, "UT": 39}


@pytest.mark.parametrize(
    ("name", "save"),
    [
        ("a.XLSX", lambda path: TABLE.to_excel(path, startrow=2, startcol=1, engine="openpyxl")),
        ("a.parquet", lambda path: TABLE.set_index("state").to_parquet(path)),
        ("a.jsonl", lambda path: TABLE.to_json(path, orient="records", lines=True)),
        *[
            ("a.json", lambda path, orient=orient: TABLE.to_json(path, orient=orient))
            for orient in ("records", "columns", "split", "table", "index")
        ],
    ],
)
def test_other_formats_give_the_same_figures(tmp_path, name, save):
    save(tmp_path / name)
    assert shares_by_state(read_table(tmp_path / name)) == {"OH": 45.5, "UT": 39}


def test_rows_keep_the_numbers_that_a_spreadsheet_shows(tmp_path):
    sheet = read(tmp_path, "A title\n\nstate,dem\nOhio,45\n\nUtah,about 40\nTotal,85\n")
    assert "row 7: left out as a total" in sheet.notes[0]
    with pytest.raises(UserError, match="row 6: dem 'about 40' is not a number"):
        shares_by_state(sheet)


@pytest.mark.parametrize(
    ("content", "name", "message"),
    [
        ("", "a.csv", "is empty"),
        ("state,dem\n", "a.csv", "no rows"),
        ("state,dem\nOhio,45,5\n", "a.csv", "row 2: there are more cells than headers"),
        ('state,dem\n"Ohio,45\nUtah,39\n', "a.csv", "quotation mark"),
        ("state,dem\nOhio,45\n".encode("utf-16"), "a.csv", "Save it as UTF-8"),
        ("state,note\nOhio,caf\xe9\n".encode("latin-1"), "a.csv", r"not UTF-8 text \(line 2\)"),
        ("state,dem\nOhio,45\n", "a.xlsx", "not a workbook"),
        ("state,dem\nOhio,45\n", "a.parquet", "not a Parquet file"),
        ("[{", "a.json", "not valid JSON"),
        ("[1, 2]", "a.json", "holds no table"),
    ],
)
def test_a_broken_file_is_refused_with_its_cause(tmp_path, content, name, message):
    with pytest.raises(UserError, match=message):
        read(tmp_path, content, name)


def test_two_sheets_that_could_be_the_table_are_refused(tmp_path):
    with pd.ExcelWriter(tmp_path / "a.xlsx") as book:
        TABLE.to_excel(book, sheet_name="draft")
        TABLE.to_excel(book, sheet_name="final")
    with pytest.raises(UserError, match="draft, final"):
        read_table(tmp_path / "a.xlsx")


def test_a_file_past_a_limit_is_refused_before_it_is_parsed(tmp_path):
    with (tmp_path / "big.csv").open("wb") as sparse:
        sparse.truncate(MAX_BYTES + 1)
    with pytest.raises(UserError, match="limit of 500,000,000 bytes"):
        read_table(tmp_path / "big.csv")
    with pytest.raises(UserError, match="limit of 5,000,000 rows"):
        read(tmp_path, "state\n" + "a\n" * (MAX_ROWS + 100))


@pytest.mark.parametrize(
    ("kind", "cells", "expected"),
    [
        ("counts", ["1,234,567", "837,376", "9"], [1234567, 837376, 9]),
        ("counts", ["837.376", "12.000", "9"], [837376, 12000, 9]),
        ("counts", ["1\u202f234", "1'234", "9.0"], [1234, 1234, 9]),
        ("counts", ["9.000", "3.000"], [9, 3]),
        ("numbers", ["1.234,5", "\u22120,25", "(3)"], [1234.5, -0.25, -3]),
        ("numbers", ["1,234", "0.5", "1e3"], [1234, 0.5, 1000]),
        ("points", ["52,125", "48"], [52.125, 48]),
        ("probabilities", ["90", "0.4", "35"], [0.9, 0.004, 0.35]),
        ("probabilities", ["0.5%", "1%"], [0.005, 0.01]),
        ("elections", ["2020", "2,024", "2016.0", "2012-11-06"], [2020, 2024, 2016, 2012]),
    ],
)
def test_numbers_in_any_spelling_are_read_exactly(kind, cells, expected):
    assert parse_cells(kind, *cells) == expected


@pytest.mark.parametrize(
    ("kind", "cells", "message"),
    [
        ("numbers", ["1,234", "7"], "decimal comma or a thousands comma"),
        ("points", ["52", "0.48", "50"], "row 3: x '0.48' looks like a fraction"),
        ("points", ["0.52", "0.48", "50"], "row 4: x '50' is out of range"),
        ("points", ["152"], "out of range"),
        ("probabilities", ["0.9", "0.7", "8"], "row 4: x '8' is out of range"),
        ("probabilities", ["1.2"], "out of range"),
        ("elections", ["2022"], "not a presidential election"),
        ("dates", ["03/04/2020"], "month/day or day/month"),
        (
            "dates",
            ["10/25/2020", "10/26/2020", "25/10/2020"],
            "row 4: x '25/10/2020' is not a date",
        ),
        ("dates", ["October 2020"], "gives no day"),
        ("dates", ["2020-02-30"], "is not a date"),
    ],
)
def test_a_doubtful_value_is_refused_by_row(kind, cells, message):
    with pytest.raises(UserError, match=message):
        parse_cells(kind, *cells)


@pytest.mark.parametrize(
    "cells",
    [
        ["11/3/2020"],
        ["3/11/20"],
        ["03.11.2020"],
        ["03/11/2020", "25/10/2020"],
        ["Nov 3, 2020"],
        ["3-Nov-20"],
        ["2020/11/03"],
        ["20201103"],
        ["44138"],
        ["1604361600000"],
        ["2020-11-03T23:30:00-05:00"],
    ],
)
def test_a_date_in_any_spelling_is_the_same_day(cells):
    assert parse_cells("dates", *cells)[0] == pd.Timestamp("2020-11-03")
