import numpy as np
import pytest

from selector.decision import Rule
from selector.figures.candidates import all_curves, curves_by_epoch, probe_curves
from selector.figures.confusion import MOST_CLASSES, confusion_matrix
from selector.figures.curves import Curve, curve_panels
from selector.figures.masks import example_masks
from selector.figures.style import class_label, line_styles, titled
from selector.settings import SelectSettings
from selector.verdict import verdict
from tests.benches import make_bench, play
from trainers.background import Segmented
from trainers.scoring.class_scores import confusion_counts


@pytest.mark.filterwarnings("error")
def test_no_label_is_a_formula_a_box_or_hidden():
    labels = [r"$\bad$", "_first", "пшеница", "wheat 小麦", "a\x1b\udcffb"]
    chart = curve_panels([Curve(label, [0.1, 0.3, 0.4]) for label in labels[:-1]], f"${labels[-1]}^$")
    assert chart.png
    legend = [text.get_text() for text in chart.figure.legends[0].texts]
    assert legend[:4] == [r"\$\bad\$", "_first", "пшеница", "wheat …"]
    assert chart.numbers["curve"].unique().tolist() == labels[:-1]
    assert chart.numbers["difference"][:2].tolist() == pytest.approx([0.2, 0.1])


def test_classes_that_cannot_be_drawn_whole_stay_apart():
    names = ["小麦", "大麦", *(f"{'a' * 30}{middle}{'z' * 30}" for middle in "12")]
    labels = [class_label(name, position) for position, name in enumerate(names)]
    assert labels[:2] == ["class 1", "class 2"]
    assert len(set(labels)) == 4
    assert [titled("Maps", name) for name in ("oats", "小麦")] == ["Maps on oats", "Maps"]


@pytest.mark.parametrize("ordered", [True, False])
def test_neighbouring_lines_differ_in_more_than_colour(ordered):
    styles = line_styles(16, ordered)
    assert len({(style["color"], style["ls"]) for style in styles}) == 16
    assert all(styles[line]["ls"] != styles[line + 1]["ls"] for line in range(15))


def test_of_many_classes_the_most_confused_are_drawn_and_no_mistake_of_theirs_is_lost():
    classes = [f"c{number}" for number in range(1000)]
    truth = np.repeat(np.arange(1000), 10)
    predicted = np.where(np.arange(10_000) % 10 == 0, (truth + 7) % 1000, truth)
    predicted[truth == 900] = 40
    axes = confusion_matrix(confusion_counts(predicted, truth, classes), classes, "").figure.axes[0]
    labels = [label.get_text() for label in axes.get_yticklabels()]
    drawn = [(*text.get_position(), int(text.get_text())) for text in axes.texts]
    cells = {(labels[row], labels[column]): count for column, row, count in drawn}
    assert labels[MOST_CLASSES:] == [f"the other {1000 - MOST_CLASSES}"]
    assert cells["c900", "c40"] == 10
    for label in labels[:-1]:
        assert sum(count for (true, _), count in cells.items() if true == label) == 10


def test_the_example_masks_include_the_least_and_the_most_green():
    masks = np.arange(16)[None, :, None] < np.random.default_rng(0).permutation(17)[:, None, None]
    segmented = Segmented(np.zeros((17, 16, 16, 3), np.uint8), masks.repeat(16, 2), np.zeros(17))
    shares = example_masks(segmented, "").numbers["green_share"].tolist()
    assert shares == sorted(shares)
    assert (shares[0], shares[-1]) == (0, 1)


def test_a_network_of_one_layer_has_an_empty_curve_that_can_be_drawn(tmp_path):
    settings = SelectSettings(model="shallow", depths=(1, 2), image_size=32, epochs=2, probe_images=2)
    outcome = play(*make_bench(tmp_path, settings), Rule())
    shallowest = outcome.at_depth(1)
    assert probe_curves(shallowest.probe, None, "").numbers.empty
    assert curve_panels(curves_by_epoch(shallowest), "").numbers.empty
    assert all_curves(outcome, "").numbers["layer"].tolist() == [1]
    assert "Use depth" in verdict(outcome, 18)[0]
