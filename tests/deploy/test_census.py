import io

import pandas as pd
import pytest
from PIL import Image
from rich.console import Console

from deploy.census import show_census, write_census
from tests.trainers.data.photos import own_cache, photo, photos, prepare, write  # noqa: F401

LABELS = ["=SUM(1)", "-N", r"$\bad$ [red]x", "小麦"]
FILES = photos(*LABELS, each=4) | {"-N/\x1b[2J.png": b"", "-N/copy.png": photo("-N/0.png")}


def test_names_stay_text_on_the_terminal(tmp_path):
    out = Console(file=io.StringIO(), markup=False)
    show_census(prepare(write(tmp_path, FILES)), out)
    text = out.file.getvalue()
    assert all(label in text for label in LABELS)
    assert r"-N/\x1b[2J.png: empty file" in text
    assert "-N/0.png = -N/copy.png" in text


@pytest.mark.filterwarnings("error:Glyph")
def test_the_files_hold_no_formula_and_the_manifest_reads_back(tmp_path):
    dataset = prepare(write(tmp_path / "set", FILES))
    report = tmp_path / "report"
    write_census(dataset, report)
    assert set(pd.read_csv(report / "manifest.csv")["label"]) == {"'=SUM(1)", "'-N", *LABELS[2:]}
    assert pd.read_csv(report / "duplicates.csv")["path"].tolist() == ["'-N/0.png", "'-N/copy.png"]
    assert pd.read_csv(report / "skipped.csv")["reason"].tolist() == ["empty file"]
    assert Image.open(report / "contact_sheet.png").height > 96 * len(LABELS)
    again = prepare(tmp_path / "set", label_table=str(report / "manifest.csv"), seed=5)
    assert again.census.digest == dataset.census.digest
