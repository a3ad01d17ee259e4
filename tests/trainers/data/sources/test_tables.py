import pytest
from openpyxl import Workbook

from tests.trainers.data.photos import column, notes, photo, photos, prepare, reasons, write, zipped
from trainers.data.settings import DataSettings
from trainers.data.sources.layouts import list_photos
from trainers.errors import UserError

LABELS = {f"images/{number}.png": ("007", "NA")[number % 2] for number in range(12)}
CLEAN = "file,label\n" + "".join(f"{path},{label}\n" for path, label in LABELS.items())


@pytest.fixture
def root(tmp_path):
    return write(tmp_path, photos("images", each=12))


def labels_in(path, **settings):
    return {photo.path: photo.label for photo in list_photos(path, DataSettings(**settings)).photos}


def table(root, text, name="labels.csv"):
    return write(root, {name: text}) / name


def with_column(name, values):
    lines = zip(CLEAN.splitlines(), [name, *values], strict=True)
    return "".join(f"{line},{value}\n" for line, value in lines)


SAVED_AS = {
    "clean": CLEAN,
    "semicolons, BOM and CRLF": "\ufeff" + CLEAN.replace(",", ";").replace("\n", "\r\n"),
    "tabs": CLEAN.replace(",", "\t"),
    "spaces": CLEAN.replace(",", " , "),
    "other headings": CLEAN.replace("file,label", "File Name,SPECIES"),
    "unknown file heading": CLEAN.replace("file,", "Foto,"),
    "title and empty rows": "Trial 3, photos, 2024\n\n" + CLEAN.replace("\n", "\n,\n"),
    "backslashes": CLEAN.replace("/", "\\"),
    "another machine's paths": CLEAN.replace("images/", "C:\\Users\\me\\images\\"),
    "bare names in capitals": CLEAN.replace("images/", "").replace("png", "PNG"),
    "no extensions": CLEAN.replace("images/", "").replace(".png", ""),
    "pasted twice": CLEAN + CLEAN,
    "masks beside ids": with_column("mask", [f"masks/{n}.jpg" for n in range(12)]).replace(".png", ""),
    "gaps as R writes them": with_column("split", ["NA"] * 12),
    "a look-up that failed": CLEAN + "images/0.png,#N/A\n",
    "class numbers beside names": with_column("class_id", [0, 1] * 6),
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_a_table_as_people_save_it(root, form):
    assert labels_in(table(root, SAVED_AS[form])) == LABELS


def test_a_workbook_is_read_as_it_is_shown(root):
    book = Workbook()
    book.active.append(["Read me first"])
    sheet = book.create_sheet("Photos")
    for row in (["Trial 3"], [], [None, "File", "Label"]):
        sheet.append(row)
    for path, label in LABELS.items():
        sheet.append([None, path, 7 if label == "007" else label])
        sheet.cell(sheet.max_row, 3).number_format = "000"
    book.save(root / "labels.xlsx")
    assert labels_in(root / "labels.xlsx") == LABELS

    book.copy_worksheet(sheet)
    book.save(root / "labels.xlsx")
    with pytest.raises(UserError, match="--sheet"):
        labels_in(root / "labels.xlsx")
    assert labels_in(root / "labels.xlsx", sheet="Photos") == LABELS


def test_ambiguous_columns_name_the_option_that_settles_them(root):
    path = table(root, with_column("Species", ["oat"] * 6 + ["rye"] * 6))
    with pytest.raises(UserError, match=r"label or Species.*--label-column"):
        labels_in(path)
    assert set(labels_in(path, label_column="species").values()) == {"oat", "rye"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        (CLEAN.replace("label", "Art"), "header is: file, Art.*--label-column"),
        (CLEAN.replace("file,label\n", "").replace("NA", "disease"), "has no header"),
        (CLEAN.replace("NA", "blé").encode("cp1252"), "not UTF-8"),
        (CLEAN.replace("NA", "oat, wild", 1), "Row 3 .* more cells"),
        (CLEAN.replace("NA", '"oat', 1), "quote"),
        (with_column("split", ["fold1"] * 12), "row 2 .* 'fold1'.*--split-column none"),
        (CLEAN.replace("images/", "elsewhere/"), "None of the files.*--label-table"),
    ],
)
def test_a_table_that_cannot_be_read_says_why(root, text, message):
    with pytest.raises(UserError, match=message):
        labels_in(table(root, text))


def test_a_namesake_never_stands_in_for_a_file(root):
    write(root, photos("other", each=1) | {"other/99.png": photo("99")})
    dataset = prepare(table(root, CLEAN + "images/99.png,NA\nother/0.png,\n"))
    assert reasons(dataset) == {"images/99.png": "named in the table, but missing", "other/0.png": "no label"}
    with pytest.raises(UserError, match=r"could be any of images/0.png, other/0.png"):
        labels_in(table(root, CLEAN.replace("images/", "")))


def test_the_optional_columns_reach_the_manifest(root):
    rows = [
        f"{path},{label},p{number // 2},o{number},Leaf,{'Test' if number > 9 else ''},{'yes' if number else 'no'}"
        for number, (path, label) in enumerate(LABELS.items())
    ]
    manifest = prepare(
        table(root, "\n".join(["file,label,plant,observation,organ,split,trusted", *rows]))
    ).manifest
    first, last = (manifest.set_index("path").loc[f"images/{number}.png"] for number in (0, 11))
    assert (first.group, first.observation, first.organ, first.trusted) == ("p0", "o0", "leaf", False)
    assert (first.split, last.split) == ("train", "test")
    assert (manifest.groupby("group")["split"].nunique() == 1).all()


def test_a_table_is_found_in_its_folder_or_archive(root, tmp_path_factory):
    table(root, CLEAN, "labels/all.csv")
    assert labels_in(root) == LABELS
    files = photos("images", each=13) | {"labels.csv": CLEAN}
    dataset = prepare(write(tmp_path_factory.mktemp("zip"), {"a.zip": zipped(files)}) / "a.zip")
    assert column(dataset, "label") == LABELS
    assert "no label for them: 1 photo (images/12.png)" in notes(dataset)


def test_a_table_for_each_split(root):
    header, *rows = CLEAN.splitlines()
    write(root, {"train.csv": "\n".join([header, *rows[:10]]), "test.csv": "\n".join([header, *rows[10:]])})
    assert sorted(prepare(root).photos("test")["path"]) == ["images/10.png", "images/11.png"]


def test_a_table_that_contradicts_the_folders_needs_a_decision(root):
    write(root, photos("more", each=3) | {"labels.csv": CLEAN})
    with pytest.raises(UserError, match=r"label the photos differently.*--label-table"):
        labels_in(root)
    assert labels_in(root, label_table="labels.csv") == LABELS
    assert set(labels_in(root, label_table="none").values()) == {"images", "more"}


def test_real_observations_never_straddle(real_data):
    manifest = prepare(real_data / "plantclef2015").manifest
    assert len(manifest) == 306
    assert (manifest[manifest["observation"] != ""].groupby("observation")["split"].nunique() == 1).all()
    assert set(manifest["organ"]) == {"flower", "leaf"}


@pytest.mark.parametrize(("folders", "test"), [(["train", "test"], 10), (["test"], 2)])
def test_the_folders_give_the_split_that_the_table_does_not(tmp_path, folders, test):
    files = photos(*folders)
    rows = [f"{name},{number % 2}" for number, name in enumerate(files)]
    assert (
        prepare(table(write(tmp_path, files), "\n".join(["file,label", *rows]))).census.splits["test"] == test
    )


def test_a_plant_number_is_the_same_with_a_decimal_point(root):
    path = table(root, with_column("plant", ["12", "12.0", "12.5"] * 4))
    assert {photo.group for photo in list_photos(path, DataSettings()).photos} == {"12", "12.5"}


def test_beside_class_folders_only_a_table_of_photos_must_be_readable(tmp_path):
    write(tmp_path, photos("oat", "rye") | {"weather.csv": "day,°C".encode("cp1252"), "empty.csv": ""})
    assert set(labels_in(tmp_path).values()) == {"oat", "rye"}
    write(tmp_path, {"plants.csv": "file,label,plant\noat/0.png,blé,1".encode("cp1252")})
    with pytest.raises(UserError, match=r"plants.csv is not UTF-8"):
        labels_in(tmp_path)


def test_a_merged_cell_holds_for_each_of_its_rows(root):
    book = Workbook()
    book.active.append(["File", "Label", "Plant No."])
    for number, row in enumerate(LABELS.items()):
        book.active.append([*row, number // 3])
    for top in range(2, 14, 3):
        book.active.merge_cells(f"C{top}:C{top + 2}")
    book.save(root / "labels.xlsx")
    groups = [photo.group for photo in list_photos(root / "labels.xlsx", DataSettings()).photos]
    assert groups == [str(number // 3) for number in range(12)]


def rows_for(files, header, cell):
    return f"{header}\n" + "".join(f"{name},{cell(name)}\n" for name in files)


def plant_of(name):
    return f"{name[:3]}{int(name[4]) // 2}"


@pytest.mark.parametrize("settings", [{}, {"label_table": "none"}])
def test_tables_without_labels_give_class_folders_their_plants_and_splits(tmp_path, settings):
    files = photos("oat", "rye")
    held_out = [name for name in files if name[4] in "01"]
    tables = {
        "plants.csv": rows_for(list(files)[:-1], "file,plant", plant_of),
        "test_files.csv": "\n".join(["file", *held_out]),
        "train_files.csv": "\n".join(["file", *sorted(files.keys() - set(held_out))]),
    }
    dataset = prepare(write(tmp_path, files | tables), **settings)
    assert column(dataset, "group") == {name: plant_of(name) for name in files} | {"rye/9.png": "rye/9.png"}
    assert sorted(dataset.photos("test")["path"]) == held_out
    assert "No plant is known for 1 photo" in notes(dataset)

    write(tmp_path, {"old.csv": "file,plant\noat/0.png,another"})
    with pytest.raises(UserError, match="rows that disagree"):
        prepare(tmp_path, **settings)


def test_labels_under_an_unknown_heading_are_not_passed_over_for_the_folders(tmp_path):
    files = photos("may", "jun")
    write(tmp_path, files | {"a.csv": rows_for(files, "file,Befund", lambda name: "ab"[int(name[4]) % 2])})
    with pytest.raises(UserError, match=r"or Befund in.*--label-column"):
        labels_in(tmp_path)
    with pytest.raises(UserError, match="no column Befnud"):
        labels_in(tmp_path, label_column="Befnud")
    write(tmp_path, {"a.csv": rows_for(files, "file,Befund", lambda name: name[0])})
    assert set(labels_in(tmp_path).values()) == {"may", "jun"}


def test_a_column_that_is_asked_for_needs_a_table(tmp_path):
    with pytest.raises(UserError, match=r"no column plant.*--label-table"):
        labels_in(write(tmp_path, photos("oat", "rye")), group_column="plant")


def test_a_table_that_lacks_photos_of_the_class_folders_says_so(tmp_path):
    files = photos("oat", "rye")
    write(tmp_path, files | {"a.csv": rows_for(list(files)[1:], "file,label", lambda name: name[:3])})
    with pytest.raises(UserError, match=r"a.csv lacks 1 photo .*oat/0.png"):
        labels_in(tmp_path)


def test_a_table_leaves_the_subfolder_as_it_is_in_class_folders(tmp_path):
    files = photos(
        *(f"{label}/{label}{plant}/day{day}" for label in "ab" for plant in "123" for day in "12"), each=1
    )
    before = column(prepare(write(tmp_path, files), group_by="subfolder"), "group")
    table(tmp_path, rows_for(files, "file,label", lambda name: name[0]))
    assert column(prepare(tmp_path, group_by="subfolder"), "group") == before


def test_unlabelled_rows_in_the_test_folder_are_no_faults(root):
    listing = list_photos(table(root, CLEAN + "test/1.png,\n"), DataSettings())
    assert (listing.skipped, listing.notes) == ([], ["Left out 1 test photo without a label."])


def test_plantvillage_keeps_its_leaves_under_a_table(tmp_path):
    files = {f"raw/color/a___b/x___S {number}.jpg": b"" for number in range(2)}
    write(tmp_path, files | {"leaf-map.json": '{"s 0": ["a___b:::1"], "s 1": ["a___b:::1"]}'})
    listing = list_photos(table(tmp_path, rows_for(files, "file,label", len)), DataSettings())
    assert [photo.group for photo in listing.photos] == ["a___b:::1"] * 2
