"""Tables as people save them give the clean table's points, or a message that names the cause."""

import csv
import gzip
import io
import re
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from graftwood._cli.points import as_points, select_measurements
from graftwood._cli.reading import read_table
from graftwood._cli.writing import write_table

POINTS = [[1.5, 1200.25], [-1.125, 1190.0], [10.5, 20.75], [11.0, 21.5]]
BARE = "1.5,1200.25\n-1.125,1190\n10.5,20.75\n11,21.5\n"
CLEAN = "x,y\n" + BARE
NAMED = 'name,x,y\nZoë,1.5,1200.25\n"Lee, J",-1.125,1190\nAl,10.5,20.75\n,11,21.5\n'
GERMAN = CLEAN.replace(",", ";").replace(".", ",")


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("tables") / "table"

    def read(content, decimal=None, **options):
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        table = read_table(path, **options)
        selection = select_measurements(table, range(table.cells.width), decimal, distances=False)
        return table, selection, as_points(table, selection, "error").values.tolist()

    return read


def with_first_column(name, cells, text=CLEAN):
    rows = zip([name, *cells], text.splitlines(), strict=True)
    return "".join(f"{cell},{row}\n" for cell, row in rows)


def as_npy(array):
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()


def as_parquet(columns):
    file = io.BytesIO()
    pl.DataFrame(columns).write_parquet(file)
    return file.getvalue()


SAME_POINTS = {
    "clean": CLEAN,
    "text column": NAMED,
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": GERMAN,
    "decimal commas, no header": GERMAN.removeprefix("x;y\n"),
    "decimal commas, commas in the header": GERMAN.replace("x;y", "x, mm;y, mm"),
    "decimal commas and tabs": GERMAN.replace(";", "\t"),
    "decimal commas and spaces": GERMAN.replace(";", " ").removeprefix("x y\n"),
    "decimal commas in quotes": re.sub(r"[^;\n]+", r'"\g<0>"', GERMAN).replace(";", ","),
    "thousands points": GERMAN.replace("1200", "1.200").replace("1190", "1.190"),
    "thousands spaces": GERMAN.replace("1200", "1\u00a0200"),
    "thousands commas": CLEAN.replace("1200.25", '"1,200.25"').replace("1190", '"1,190"'),
    "typographic minus": CLEAN.replace("-", "\u2212"),
    "exponents": CLEAN.replace("1190", "1.19E+03"),
    "byte-order mark": "\ufeff" + CLEAN,
    "byte-order mark, no header": "\ufeff" + BARE,
    "CRLF": NAMED.replace("\n", "\r\n"),
    "CR": NAMED.replace("\n", "\r"),
    "mixed line ends": CLEAN.replace("\n", "\r", 2),
    "no last line end": CLEAN.rstrip(),
    "empty rows": "\n" + CLEAN.replace("\n", "\n\n  \n,\n"),
    "no header": BARE,
    "title": "Survey of 2024\n" + CLEAN,
    "title with commas": "Survey, by me, in May\n\n" + CLEAN,
    "title padded by a spreadsheet": "Survey,\n,\n" + CLEAN,
    "title, no header": "Survey\n" + BARE,
    "title and decimal commas": "Umfrage, Mai\n" + GERMAN,
    "comments": "# Made: 2024-05-01\n# Rows, 4\n" + CLEAN,
    "separator line": "sep=;\n" + GERMAN,
    "two-row header": "Who,Where,\n" + NAMED,
    "space after each comma": CLEAN.replace(",", ", "),
    "separator ends each line": CLEAN.replace("\n", ",\n"),
    "separator ends each row": "x,y\n" + BARE.replace("\n", ",\n"),
    "separator ends one row": CLEAN.replace("20.75", "20.75,,"),
    "stray quote": NAMED.replace("Al", '5" pipe'),
    "TSV without quoting": with_first_column("", ['"Hi" he said', '"', "a", "b"]).replace(
        ",", "\t"
    ),
    "Fortran's exponents": CLEAN.replace("1190", "1.19D+03"),
    "telephone numbers": with_first_column("tel", ["+4915100000000"] * 4),
    "line break in a cell": NAMED.replace("Lee, J", "Lee\nJ"),
    "numbers in the text": with_first_column("road", ["Route 66000 north"] * 4),
    "aligned with spaces": "   x     y\n" + re.sub("(?m)^|,|$", "  ", BARE),
    "aligned with tabs": BARE.replace(",", "\t").replace("11\t", "11\t\t"),
    "spaces and CRLF": CLEAN.replace(",", "  ").replace("\n", " \r\n"),
    "spaces under a title": "My data\n" + CLEAN.replace(",", " "),
    "NumPy's savetxt": "# x y\n" + BARE.replace(",", " "),
    "R's write.table": '"x" "y"\n"a b" 1.5 1200.25\n"c" -1.125 1190\n"d" 10.5 20.75\n"e" 11 21.5\n',
    "pandas' index": with_first_column("", range(4)),
    "pandas' index and numbered columns": with_first_column("", range(4), "0,1\n" + BARE),
    "row numbers": with_first_column("case", range(1, 5)),
    "row numbers, no header": "".join(f"{n},{row}\n" for n, row in enumerate(BARE.split(), 1)),
    "id": with_first_column("CustomerID", [907, 12, 55, 12]),
    "id with gaps": with_first_column("id", [907, "", 55, "A7"]),
    "postal codes": with_first_column("zip", ["02134", "90210", "10001", "02134"]),
    "dates as serial numbers": with_first_column("Order date", [45293, 45304, 45293, 45355]),
    "dates": with_first_column("day", ["31.01.2024"] * 4),
    "an earlier run's labels": with_first_column("cluster", [0, 0, 1, 1]),
    "empty column": with_first_column("remarks", [""] * 4),
    "currency": re.sub("(?m),(?=\\d)", ",$", CLEAN),
    "a debt in brackets": "x,y\n$1.5,1200.25\n($1.125),1190\n$10.5,20.75\n$11,21.5\n",
    "currency after decimal commas": re.sub("(?m)(?<=\\d)$", "\u00a0€", GERMAN),
    "percent": re.sub("(?<=\\d),", "%,", CLEAN),
    "a unit in each column": re.sub("(?m)(?<=\\d)$", "m/s²", re.sub("(?<=\\d),", " kg,", CLEAN)),
    "units, no header": re.sub("(?m)(?<=\\d)$", " °C", re.sub("(?<=\\d),", " kg,", BARE)),
    "a header of distances": CLEAN.replace("x,y", "100m,400m"),
    "file names": with_first_column("file", ["7.jpg", "3.jpg", "9.jpg", "4.jpg"]),
    "sizes": with_first_column("size", ["10x20", "15x20"] * 2),
    "a closing comment": CLEAN + "#end\n",
    "ranks": with_first_column("deck", ["3rd", "3rd", "1st", "3rd"]),
    "full-width digits": CLEAN.replace("10.5", "\uff11\uff10\uff0e\uff15"),
    "a row of units": "x,y\nmm,mm\n" + BARE,
    "a row of units beside text": NAMED.replace("y\n", "y\n,m2,-\n", 1),
    "a repeated header": CLEAN.replace("10.5", "x,y\n10.5"),
    "a comment among the rows": NAMED.replace("Al", "# moved, twice, in May, by me\nAl"),
    "a closing remark": CLEAN + "Source: our survey\n",
    "a code fence": f"```csv\n{NAMED}```\n",
    "cp1252": NAMED.encode("cp1252"),
    "UTF-16": NAMED.encode("utf-16"),
    "UTF-16, big-endian": f"\ufeff{NAMED}".encode("utf-16-be"),
    "labelled total": NAMED + "Total,21.875,2432.5\n",
    "gzip": gzip.compress(CLEAN.encode()),
    "npy": as_npy(np.array(POINTS)),
    "npy, big-endian Fortran float32": as_npy(np.asfortranarray(POINTS, dtype=">f4")),
    "Parquet": as_parquet(pl.DataFrame(POINTS, orient="row").with_row_index()),
    "Parquet, one column of vectors": as_parquet({"text": list("abcd"), "embedding": POINTS}),
}


@pytest.mark.parametrize("content", SAME_POINTS.values(), ids=SAME_POINTS)
def test_variations_give_the_clean_points(read, content):
    assert read(content)[2] == POINTS


ORDERS = "".join(f"{1000 + row * row},{row % 3}.5\n" for row in range(12))
MESSAGES = {
    "word": (CLEAN.replace("10.5", "about 10"), r"line 4, column 1 \(x\): 'about 10'"),
    "empty cell": (CLEAN.replace("20.75", ""), r"line 4, column 2 \(y\): an empty cell"),
    "short row": (CLEAN.replace(",20.75", ""), r"line 4, column 2 \(y\): an empty cell"),
    "NaN": (CLEAN.replace("1190", "NaN"), r"line 3, column 2 \(y\): 'NaN'"),
    "overflow": (CLEAN.replace("1190", "1e999"), r"line 3, column 2 \(y\): '1e999'"),
    "mostly missing": ("x,y\n1.5,2\n2.5,NA\n3.5,NA\n4.5,NA\n", r"line 3, column 2 \(y\): 'NA'"),
    "first row, no header": (BARE.replace("1.5,", "?,", 1), "line 1, column 1.*--header"),
    "first row of one column": ("n/a\n1.5\n2.5\n", "line 1, column 1"),
    "below a title, a gap and a line break": (
        "Survey\n\n" + NAMED.replace("Lee, J", "Lee\nJ").replace("Al,10.5", "\nAl,#DIV/0!"),
        r"line 8, column 2 \(x\): '#DIV/0!'",
    ),
    "past the first lines": (CLEAN + BARE * 500 + "7,x\n", r"line 2006, column 2 \(y\): 'x'"),
    "two currencies": ("x\n$5\n€6\n£7\n", r"line 2, column 1 \(x\): '\$5'"),
    "a stray unit": (
        "x\n" + "5 kg\n7 kg\n" * 9 + "3 lb\n",
        "line 20.*'3 lb' is not a number in kg",
    ),
    "a forgotten percent sign": ("x\n5%\n7%\n0.06\n", "line 4.*'0.06' is not a number in %"),
    "words for a row's numbers": (NAMED.replace("10.5,20.75", "lost,lost"), "line 4.*'lost'"),
    "UTF-16 without its mark": (CLEAN.encode("utf-16-le"), "--encoding utf-16-le"),
    "two decimal marks": (GERMAN.replace("20,75", "20.75"), "line 4, column 2.*'20.75'"),
    "long row": (CLEAN.replace("20.75", "20,75"), "line 4 has 3 cells"),
    "commas for both jobs": (CLEAN.replace(".", ","), "line 2 has 4 cells"),
    "open quote": (NAMED.replace("Al", '"Al'), "line 4 has a quote"),
    "thousands or decimals": ("x\ty\n1,234\t5\n2,500\t7\n", "line 2.*1234 or 1.234.*--decimal"),
    "points among semicolons": ("x;y\n1.234;5\n987;7\n", "line 2.*1.234 or 1234.*--decimal"),
    "one column or two": ("weight\n1,5\n2,25\n7,5\n", "line 2.*--separator"),
    "numbered columns": ("0,1\n" + BARE, "line 1.*--header or --no-header"),
    "years for names": ("land,2020,2021\nA,1.5,2\nB,2.5,3\n", "line 1.*--header or --no-header"),
    "uneven years for names": ("1990,2005,2012\n1.5,2,0\n", "line 1.*--header or --no-header"),
    "wavelengths for names": ("400.5,402,403,405,407,408,410\n1,5,2,0,3,4,1\n", "--no-header"),
    "rising whole numbers": ("order,x\n" + ORDERS, r"column 1 \(order\) may be an id"),
    "only text": ("a,b\nc,d\n", r"a \(text\), b \(text\).*--columns"),
    "only an id": ("id,name\n7,a\n9,b\n", r"id \(an id\), name \(text\).*--columns"),
    "only a header": ("x,y\n", "no rows"),
    "empty": ("", "no rows"),
    "workbook": (b"PK\x03\x04", "save the table as CSV"),
    "cut-off gzip": (gzip.compress(CLEAN.encode())[:-9], "cut off"),
    "cut-off Parquet": (as_parquet({"x": [1.5]})[:-9], "cut off"),
    "three axes": (as_npy(np.zeros((2, 2, 2))), r"shape \(2, 2, 2\)"),
    "null in Parquet": (as_parquet({"x": [1.5, None]}), r"row 2, column 1 \(x\)"),
    "uneven vectors": (as_parquet({"v": [[1.5, 2.0], [3.0]]}), "row 2: v has 1 numbers"),
}


@pytest.mark.parametrize(("content", "message"), MESSAGES.values(), ids=MESSAGES)
def test_what_cannot_be_read_is_named(read, content, message):
    with pytest.raises(ValueError, match=message):
        read(content)


@pytest.mark.parametrize(
    ("content", "options", "points"),
    [
        ("x\ty\n1,234\t5\n", {"decimal": "point"}, [[1234, 5]]),
        ("x\ty\n1,234\t5\n", {"decimal": "comma"}, [[1.234, 5]]),
        ("x\ty\n$1,234\t5\n", {}, [[1234, 5]]),
        ("weight\n1,5\n2,25\n", {"separator": ";"}, [[1.5], [2.25]]),
        ("weight\n1,5\n2,25\n", {"separator": ","}, [[1, 5], [2, 25]]),
        ("0,1\n" + BARE, {"header": True}, POINTS),
        ("0,1\n" + BARE, {"header": False}, [[0, 1], *POINTS]),
        (NAMED.encode("utf-16-le"), {"encoding": "utf-16-le"}, POINTS),
    ],
)
def test_options_settle_what_is_ambiguous(read, content, options, points):
    assert read(content, **options)[2] == points


@pytest.mark.parametrize(
    ("above", "names"),
    [
        ("Survey,\n", None),
        ("# Source: here, there\n", None),
        ("# x,y\n", ["x", "y"]),
        ("# of trees,y\n", ["# of trees", "y"]),
        ("Survey,May\nx,y\n", ["x", "y"]),
    ],
)
def test_a_title_is_not_taken_for_the_header(read, above, names):
    assert read(above + BARE)[0].header == names


def test_whole_number_measurements_are_used(read):
    grid = [[x, y] for x in range(5) for y in range(5)]
    text = "".join(f"{x},{y}\n" for x, y in grid)
    assert read("width,paid\n" + text)[2] == grid
    assert read(text)[2] == grid


def test_columns_are_found_by_name_or_number(read):
    table, *_ = read("a,B,c,c,2020\n1.5,2,3,4,x\n", header=True)
    assert table.find_all("b, 3-4,2020,a") == [1, 2, 3, 4, 0]
    for wanted, message in [("z", "there are a, B, c"), ("c", "2 columns"), ("6", "from 1 to 5")]:
        with pytest.raises(ValueError, match=message):
            table.find_all(wanted)


@settings(max_examples=150, deadline=None, derandomize=True)
@given(
    texts=st.lists(st.text(' ,;\t|"\r\n#=aé1'), min_size=1, max_size=6),
    separator=st.sampled_from(",;\t"),
    line_end=st.sampled_from(["\n", "\r\n"]),
)
def test_cells_pass_through_unchanged(read, texts, separator, line_end):
    rows = [["x", "note", "x"], *([f"{n}.50", f"{t}a{t}", "1e0"] for n, t in enumerate(texts))]
    text = io.StringIO()
    writer = csv.writer(text, delimiter=separator, lineterminator="\r\n")
    for row in rows:
        writer.writerow(row)
        text.seek(text.tell() - 2)
        text.write(line_end)
        text.truncate()
    table, selection, _ = read(text.getvalue())

    output = io.BytesIO()
    added = pl.DataFrame({"cluster": [0] * len(texts)})
    write_table(table, selection, added, Path("a.csv"), output)
    written = list(csv.reader(io.StringIO(output.getvalue().decode(), newline="")))
    assert written == [[*rows[0], "cluster"], *([*row, "0"] for row in rows[1:])]
