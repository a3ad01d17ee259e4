"""A copy in the cache of what an s3:// address holds, brought up to date on each run."""

import json
from pathlib import Path

from rich.filesize import decimal

from trainers.data.cache import Entry, key_of, require_space
from trainers.data.parallel import map_in_threads
from trainers.data.sources.archives import is_archive
from trainers.data.sources.listing import is_clutter, photos_among, walk
from trainers.data.sources.plantvillage import LEAF_MAP
from trainers.data.sources.sheets import is_table
from trainers.errors import UserError
from trainers.s3 import S3Object, S3Store, check_access
from trainers.store import CONNECTIONS, replacing
from trainers.terminal import say
from trainers.wording import counted

VERSIONS = ".versions.json"


def mirrored(address: str) -> Path:
    """The copy of a prefix, an archive, or a label table with the photos beside it."""
    check_access(address, write=False)
    parent, _, name = address.rpartition("/")
    if parent != "s3:/" and (is_archive(name) or is_table(name)):
        store = S3Store(parent)
        if named := [item for item in store.objects(name) if item.name == name]:
            return _mirror(store, named if is_archive(name) else _data_in(store), address) / name
    store = S3Store(address)
    if not (objects := _data_in(store)):
        raise UserError(f"There are no photos at {address}. Check the address; its letter case matters.")
    return _mirror(store, objects, address)


def _data_in(store: S3Store) -> list[S3Object]:
    """A key with `..` in it counts as hidden, so that none lands outside the copy."""
    objects = [
        item
        for item in store.objects()
        if all(part and not is_clutter(part) for part in item.name.split("/"))
    ]
    photos = set(photos_among([item.name for item in objects]))
    return [
        item
        for item in objects
        if item.name in photos or is_table(item.name) or item.name.lower().endswith((".xml", LEAF_MAP))
    ]


def _mirror(store: S3Store, objects: list[S3Object], address: str) -> Path:
    with Entry("sources", key_of(address), address).updating() as folder:
        record = folder / VERSIONS
        recorded = json.loads(record.read_bytes()) if record.exists() else {}
        wanted = {item.name: item.version for item in objects}
        # Outdated copies go before the record changes: then any file that is present is current, after a kill too.
        for name in walk(folder):
            if name not in wanted or wanted[name] != recorded.get(name):
                (folder / name).unlink()
        with replacing(record) as partial:
            partial.write_text(json.dumps(wanted))
        if absent := [item for item in objects if not (folder / item.name).exists()]:
            size = sum(item.size for item in absent)
            require_space(size, f"Copying {address}")
            say(f"Copying {counted(len(absent), 'file')} ({decimal(size)}) from {address}")
            map_in_threads(lambda item: _copy(store, item, folder), absent, "Copying", CONNECTIONS)
    return folder


def _copy(store: S3Store, item: S3Object, folder: Path) -> None:
    try:
        store.download(item.name, folder / item.name)
    except FileNotFoundError as error:
        raise UserError(f"{error} was deleted while it was being copied. Run again.") from None
