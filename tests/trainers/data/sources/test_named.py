"""Miniatures of the real layouts, from a server on loopback."""

import hashlib
import json
import threading
import time
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest

from tests.trainers.data.photos import notes, photo, photos, prepare, rar, reasons, write, zipped
from trainers.data.cache import entries
from trainers.data.sources.named import NAMED_SETS
from trainers.errors import UserError

WEEDLING = rar(
    {
        (name := f"images/{species}202004{day:02}1200{shot:02}-0.jpg"): photo(name, "JPEG")
        for species in ("BarnyardGrass", "WildOat")
        for day in range(1, 6)
        for shot in range(3)
    }
)
SEEDLINGS = zipped(photos("Maize", "Shepherd’s Purse"))


def plantvillage():
    files, leaves = (
        {"generated_for_paper/plot.png": photo("plot"), "raw/color/Apple___scab/svn-r6Yb5c": b"x"},
        {},
    )
    for label in ("Apple___scab", "Tomato___healthy"):
        for shot in range(20):
            leaves.setdefault(f"rs_hl {shot}", []).append(f"{label}:::{shot // 4}")
            for kind in ("color", "grayscale", "segmented"):
                name = f"raw/{kind}/{label}/0a{shot}___RS_HL {shot}.JPG"
                files[name] = photo(name, "JPEG")
    del leaves["rs_hl 0"]
    files["leaf-map.json"] = json.dumps(leaves)
    return zipped({f"PlantVillage-Dataset-master/{name}": content for name, content in files.items()})


def dryad(content):
    file = {
        "path": "images.rar",
        "size": len(content),
        "digest": hashlib.md5(content).hexdigest(),
        "digestType": "md5",
        "_links": {"stash:download": {"href": "/api/v2/files/3/download"}},
    }
    version = {"_links": {"stash:version": {"href": "/api/v2/versions/2"}}}
    listed = {"_embedded": {"stash:files": [{"path": "README.txt"}, file]}}
    return {
        "/api/v2/datasets/doi%3A10.5061%2Fdryad.gtht76hhz": json.dumps(version).encode(),
        "/api/v2/versions/2/files": json.dumps(listed).encode(),
        "/api/v2/files/3/download": content,
    }


@pytest.fixture(autouse=True)
def host(monkeypatch, tmp_path):
    """Stands in for every named set's host. `faults` spoil its answers, one after another."""
    state = SimpleNamespace(files=dryad(WEEDLING) | {"/seedlings": SEEDLINGS}, faults=[], ranges=[])

    class Host(BaseHTTPRequestHandler):
        def do_GET(self):
            fault = state.faults.pop(0) if state.faults else None
            state.ranges.append(self.headers["Range"])
            token = self.headers["Authorization"]
            if token != "Bearer good" and (token or self.path.endswith("/download")):
                return self.send_error(401)
            if fault == "busy" or self.path not in state.files:
                return self.send_error(503 if fault else 404)
            start = int(self.headers.get("Range", "bytes=0-")[6:-1]) if fault != "no ranges" else 0
            content = state.files[self.path][start:]
            self.send_response(206 if start else 200)
            if fault != "silent cut":
                self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            return self.wfile.write(
                content[: len(content) // 2] if fault in ("cut", "silent cut") else content
            )

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(time, "sleep", lambda _: None)
    with ThreadingHTTPServer(("127.0.0.1", 0), Host) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        for name, named in NAMED_SETS.items():
            monkeypatch.setitem(
                NAMED_SETS, name, replace(named, url=f"http://127.0.0.1:{server.server_port}/{name}")
            )
        yield state
        server.shutdown()


def test_weedling_is_downloaded_once_and_split_by_capture_day(host, monkeypatch):
    monkeypatch.setenv("DRYAD_TOKEN", "good")
    dataset = prepare("weedling")
    assert dataset.census.classes == {"BarnyardGrass": 15, "WildOat": 15}
    days = dataset.manifest["path"].str[:-12]
    assert dataset.manifest.groupby(days)["split"].nunique().tolist() == [1] * 10
    assert "capture day is the nearest proxy" in notes(dataset)
    assert "the published set has 34,666" in notes(dataset)
    monkeypatch.delenv("DRYAD_TOKEN")
    assert prepare(dataset.census.source) == dataset
    assert len(host.ranges) == 3


def test_without_a_token_it_says_at_once_where_to_get_and_put_the_file(host, tmp_path):
    write(tmp_path, {"other.rar": rar(photos("oat", "rye")), "broken.rar": b"x"})
    with pytest.raises(
        UserError, match=f"doi.org/10.5061/dryad.gtht76hhz.*{tmp_path}/weedling.rar.*DRYAD_TOKEN"
    ):
        prepare("weedling")
    assert host.ranges == []


def test_a_stale_token_is_named_but_not_shown(monkeypatch):
    monkeypatch.setenv("DRYAD_TOKEN", "stale-secret")
    with pytest.raises(UserError, match="refuses the token") as raised:
        prepare("weedling")
    assert "stale-secret" not in str(raised.value)


def test_a_wrong_checksum_is_refused(host, monkeypatch):
    monkeypatch.setenv("DRYAD_TOKEN", "good")
    host.files["/api/v2/files/3/download"] = WEEDLING[:-1] + b"x"
    with pytest.raises(UserError, match="checksum is wrong"):
        prepare("weedling")
    assert entries("sources") == []


def test_plantvillage_is_its_colour_photos_grouped_by_leaf(host):
    host.files["/plantvillage"] = plantvillage()
    dataset = prepare("plantvillage")
    manifest = dataset.manifest
    assert dataset.census.classes == {"Apple___scab": 20, "Tomato___healthy": 20}
    assert manifest["path"].str.contains("/raw/color/").all()
    assert [path.rpartition("/")[2] for path in reasons(dataset)] == ["svn-r6Yb5c"]
    mapped = manifest[manifest["group"].str.contains(":::")]
    assert mapped.groupby("group")["split"].nunique().tolist() == [1] * 10
    assert (mapped["group"].str.split(":::").str[0] == mapped["label"]).all()
    assert "names the leaf in 38 photos" in notes(dataset)


@pytest.mark.parametrize("last", [None, "no ranges"])
def test_a_broken_download_goes_on(host, last):
    padding = b"".join(hashlib.sha512(bytes(number)).digest() for number in range(5000))
    host.files["/seedlings"] = zipped(photos("Maize", "Shepherd’s Purse") | {"padding.bin": padding})
    host.faults += ["busy", "cut", last]
    assert prepare("seedlings").census.classes == {"Maize": 10, "Shepherd’s Purse": 10}
    assert [bool(asked) for asked in host.ranges] == [False, False, True]


@pytest.mark.parametrize(
    ("faults", "message"),
    [(["silent cut"], "not a whole archive"), (["busy"] * 6, "503"), (["cut"] * 6, "broke off")],
)
def test_a_broken_download_never_passes_for_a_whole_one(host, faults, message):
    host.faults += faults
    with pytest.raises(UserError, match=f"{message}.*save it as .*seedlings.zip"):
        prepare("seedlings")
    assert prepare("seedlings").census.images == 20


@pytest.mark.parametrize(
    ("name", "files", "found"),
    [
        ("seedlings", photos("Seedlings/oat", "Seedlings/rye"), "Seedlings"),
        ("seedlings", {"NonsegmentedV2.zip": SEEDLINGS}, "NonsegmentedV2.zip"),
        ("weedling", {"as Dryad named it.rar": WEEDLING}, "as Dryad named it.rar"),
    ],
)
def test_the_data_root_comes_before_a_download(host, tmp_path, monkeypatch, name, files, found):
    monkeypatch.setenv("CUTCURVE_DATA_ROOT", str(write(tmp_path / "root", files)))
    census = prepare(name).census
    assert (census.name, census.source, host.ranges) == (name, str(tmp_path / "root" / found), [])
