import numpy as np
import pytest
from openpyxl import Workbook

from tests.trainers.data.photos import write
from trainers.errors import UserError
from trainers.scoring.run_files import writing_run_file

TRUTH = "observation,species\n1,oat\n1,oat\n2,rye\n3,oat\n4,rye\n"
RUN = "1;oat;0.9;1\n1;rye;0.1;2\n2;rye;0.2;3\n2;oat;0.5;1\n2;fig;0.3;2\n3;rye;1;1\n9;oat;1;1\n"
# Ranks 1 and 3, one observation without the right answer, and one without any.
EXPECTED = {
    "mrr": pytest.approx(1 / 3),
    "top1": 0.25,
    "top5": 0.5,
    "observations": 4,
    "unanswered": 1,
    "unknown": 1,
}


@pytest.fixture
def score(run, tmp_path):
    def of(run_file, truth=TRUTH):
        write(tmp_path, {"run.txt": run_file, "truth.csv": truth})
        return run("score", "run.txt", "truth.csv", "--json")

    return of


@pytest.mark.parametrize(
    ("run_file", "truth"),
    [
        (RUN, TRUTH),
        ("\ufeff" + RUN.replace("\n", ";\r\n\r\n").replace(".", ","), TRUTH.replace(",", ";")),
        (
            "Observation;Class;Probability;Rank\n" + RUN.replace(";", " ; "),
            "Field notes\n\n" + TRUTH.title().lower(),
        ),
        (RUN, "Observation ID,label,Species\n1.0,a,oat\n2.0,a,rye\n3.0,b,oat\n4.0,b,rye\n,b,rye\n"),
    ],
)
def test_a_case_worked_out_on_paper(score, run_file, truth):
    assert score(run_file, truth) == EXPECTED


def test_whole_numbers_with_a_point_are_the_same_names(score):
    assert score("1.0;151;0.9;1.0\n2;7.0;0.9;1\n", "observation,species\n1,151.0\n2.0,7\n")["mrr"] == 1


def test_a_workbook_as_the_truth(run, tmp_path):
    book = Workbook()
    for row in [("observation", "species"), (1, "oat"), (2, "rye"), (3, "oat"), (4, "rye")]:
        book.active.append(row)
    book.save(write(tmp_path, {"run.txt": RUN}) / "truth.xlsx")
    assert "MRR 0.3333, top-1 25.0%, top-5 50.0%, over 4" in run("score", "run.txt", "truth.xlsx")
    assert "counted as 0: 1 observation (4)" in run.stderr


@pytest.mark.parametrize(
    ("run_file", "mrr"), [("1;oat;1;1\n1;rye;1;1\n", 0.5), ("1;oat;0.1;4\n", 0.25), ("", 0)]
)
def test_shared_or_skipped_ranks_gain_nothing(score, run_file, mrr):
    assert score(run_file, "observation,species\n1,oat\n")["mrr"] == mrr


@pytest.mark.parametrize(
    ("run_file", "truth", "message"),
    [
        ("1;oat;0.9;0\n", TRUTH, "Line 1 .* ranks from 1"),
        (RUN + "4,rye,1,1\n", TRUTH, "Line 8"),
        ("1;oat;1;0.9\n", TRUTH, "Line 1"),
        (RUN + "1;oat;0.1;3\n", TRUTH, "second rank"),
        (b"\xff\xfe1\0", TRUTH, "not UTF-8"),
        (RUN, TRUTH + "1,rye\n", "Observation 1 is oat, but rye in row 7"),
        (RUN, "plant,species\n1,oat\n", "--observation-column"),
    ],
)
def test_what_cannot_be_scored_is_named(score, run_file, truth, message):
    with pytest.raises(UserError, match=message):
        score(run_file, truth)


def test_awkward_names_survive_a_run_file(score, tmp_path):
    with writing_run_file(tmp_path / "written", ["=1+1", 'a;"b"']) as add:
        add("@home", np.array([0.25, 0.75]))
    written = (tmp_path / "written").read_text()
    assert written == '\'@home;"a;""b""";0.75;1\n\'@home;\'=1+1;0.25;2\n'
    assert score(written, "observation,species\n@home,=1+1\n")["mrr"] == 0.5
