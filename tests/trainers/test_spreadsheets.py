import csv
import io

import pandas as pd
import pytest

from trainers.spreadsheets import write_csv, write_rows


@pytest.mark.parametrize("dtype", ["str", "string", object, "category"])
def test_no_cell_or_header_is_a_formula_and_numbers_stay_numbers(tmp_path, dtype):
    names = pd.Series(["=1+1", "@x", "a\r=2", "小麦", None], dtype=dtype)
    table = pd.DataFrame({"=name": names, "change": [-1, 2, 3, 4, 5]})
    write_csv(table, tmp_path / "table.csv")
    with (tmp_path / "table.csv").open(encoding="utf-8", newline="") as file:
        names, changes = zip(*csv.reader(file), strict=True)
    assert names == ("'=name", "'=1+1", "'@x", "a\r=2", "小麦", "")
    assert changes[1] == "-1"
    assert table.iloc[0, 0] == "=1+1"


def test_chunks_make_one_table():
    file = io.StringIO(newline="")
    for chunk, name in enumerate(["a", "-b"]):
        write_rows(pd.DataFrame({"name": [name]}), file, header=not chunk)
    assert file.getvalue().splitlines() == ["name", "a", "'-b"]


def test_a_file_name_that_is_not_utf8_is_escaped(tmp_path):
    write_csv(pd.DataFrame({"path": pd.Series(["caf\udce9"], dtype=object)}), tmp_path / "table.csv")
    assert (tmp_path / "table.csv").read_text().split() == ["path", r"caf\udce9"]
