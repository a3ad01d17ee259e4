import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from trainers.data.splitting import assign_splits, find_leaks

SHARES = (80, 10, 10)
quick = settings(max_examples=50, deadline=None, derandomize=True, database=None)
any_photos = st.lists(st.tuples(st.sampled_from("abcd"), st.integers(0, 40)), min_size=1, max_size=120)
seeds = st.integers(0, 9)


def table(rows, **columns):
    photos = pd.DataFrame(rows, columns=["label", "group"]).astype(str)
    return photos.assign(**{"lot": photos["group"], "trusted": True, "split": "", "earlier": ""} | columns)


def lone(sizes):
    return [(label, f"{label} {number}") for label, size in enumerate(sizes) for number in range(size)]


@quick
@given(any_photos, seeds)
def test_no_group_straddles_and_every_class_is_trained_on(rows, seed):
    photos = table(rows)
    splits = assign_splits(photos, SHARES, seed)
    assert (splits.groupby(photos["group"]).nunique() == 1).all()
    assert set(photos.loc[splits == "train", "label"]) == set(photos["label"])


@quick
@given(any_photos, seeds)
def test_listing_order_does_not_matter(rows, seed):
    photos = table(rows)
    shuffled = assign_splits(photos.sample(frac=1, random_state=seed), SHARES, seed)
    assert shuffled.sort_index().equals(assign_splits(photos, SHARES, seed))


@quick
@given(st.lists(st.integers(10, 200), min_size=1, max_size=4), st.sampled_from([SHARES, (60, 15, 25)]), seeds)
def test_lone_photos_get_each_share_to_the_nearest_photo(sizes, shares, seed):
    photos = table(lone(sizes))
    splits = assign_splits(photos, shares, seed)
    for split, share in zip(("validation", "test"), shares[1:], strict=True):
        counts = (splits == split).groupby(photos["label"]).sum()
        assert all(abs(count - size * share / 100) <= 0.5 for count, size in zip(counts, sizes, strict=True))


@quick
@given(st.lists(st.integers(1, 60), min_size=3, max_size=30), seeds)
def test_three_groups_reach_every_split_and_come_within_a_group_of_the_share(sizes, seed):
    photos = table([("a", group) for group, size in enumerate(sizes) for _ in range(size)])
    counts = assign_splits(photos, SHARES, seed).value_counts()
    assert len(counts) == 3
    assert all(abs(counts[split] - sum(sizes) / 10) <= max(sizes) for split in ("validation", "test"))


@quick
@given(any_photos, any_photos, seeds)
def test_added_photos_move_no_others(old, new, seed):
    before = assign_splits(table(old), SHARES, seed).tolist()
    after = assign_splits(table(old + new, earlier=before + [""] * len(new)), SHARES, seed)
    assert after.tolist()[: len(old)] == before


def test_a_grown_set_has_its_exact_shares_again():
    before = assign_splits(table(lone([33])), SHARES, 0).tolist()
    after = assign_splits(table(lone([100]), earlier=before + [""] * 67), SHARES, 0)
    assert after.value_counts().to_dict() == {"train": 80, "validation": 10, "test": 10}


def test_groups_that_span_classes_are_stratified_too():
    photos = table([(label, plot) for plot in range(20) for label in "abc" for _ in range(5)])
    counts = pd.crosstab(photos["label"], assign_splits(photos, SHARES, 0))
    assert counts[["train", "validation", "test"]].to_numpy().tolist() == [[80, 10, 10]] * 3


@pytest.mark.parametrize(
    ("size", "expected"), [(1, ["train"]), (2, ["train", "validation"]), (3, ["test", "train", "validation"])]
)
def test_a_tiny_class_is_trained_on_first(size, expected):
    assert sorted(assign_splits(table(lone([size])), SHARES, 0)) == expected


def test_the_seed_picks_the_split_and_the_pick_never_changes():
    photos = table(lone([20]))
    held_out = [photos.index[assign_splits(photos, SHARES, seed) == "test"].tolist() for seed in (0, 1)]
    assert held_out == [[7, 10], [6, 16]]


def test_only_the_missing_split_is_made_and_from_train():
    splits = assign_splits(table(lone([140]), split=["train"] * 90 + ["test"] * 50), SHARES, 0)
    assert (splits[90:] == "test").all()
    assert splits[:90].value_counts().to_dict() == {"train": 80, "validation": 10}


def test_untrusted_photos_are_only_trained_on():
    splits = assign_splits(table(lone([100]), trusted=[True] * 20 + [False] * 80), SHARES, 0)
    assert (splits[20:] == "train").all()
    assert splits[:20].value_counts().to_dict() == {"train": 16, "validation": 2, "test": 2}


def test_a_leak_is_charged_to_the_later_split():
    splits = ["train", "test", "validation", "test", "test"]
    photos = table([("a", group) for group in (1, 1, 2, 2, 3)], split=splits)
    assert find_leaks(photos).tolist() == [False, True, False, True, False]
