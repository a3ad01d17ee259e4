from tests.trainers.data.photos import photo, prepare, reasons, write

RECORD = """<?xml version="1.0" encoding="UTF-8"?>
<Image><Author>Smith & Müller</Author><ClassId>{label}</ClassId>
<ObservationId>{observation}</ObservationId><Content>{organ}</Content></Image>"""


def test_plantclef_records_give_label_observation_and_organ(tmp_path):
    files = {"data/7/lone.jpg": photo("lone")}
    for number in range(24):
        label = 7 + number // 12
        files[f"data/{label}/{number}.jpg"] = photo(str(number), "JPEG")
        record = RECORD.format(label=label, observation=number // 3, organ="Leaf" if number else "")
        files[f"data/{label}/{number}.xml"] = record
    dataset = prepare(write(tmp_path, files))
    assert dataset.census.classes == {"7": 12, "8": 12}
    assert reasons(dataset) == {"data/7/lone.jpg": "no XML file beside it"}
    assert dataset.manifest.groupby("observation")["split"].nunique().tolist() == [1] * 8
    assert dataset.manifest["organ"].value_counts().to_dict() == {"leaf": 23, "": 1}

    rows = "".join(f"{number}.jpg,{'ab'[number // 12]}\n" for number in range(24))
    relabelled = prepare(write(tmp_path, {"mine.csv": f"file,label\n{rows}"}) / "mine.csv")
    assert relabelled.manifest["group"].nunique() == 8


def test_real_imageclef_is_split_by_plant(real_data):
    manifest = prepare(real_data / "imageclef2013").manifest
    assert (len(manifest), manifest["label"].nunique()) == (120, 5)
    assert "Vitex agnus-castus" in set(manifest["label"])
    assert (manifest.groupby("observation")["split"].nunique() == 1).all()
