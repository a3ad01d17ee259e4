"""zip, tar, RAR and 7z archives, unpacked into the cache as plain files and nothing else."""

import re
from pathlib import Path

from rich.filesize import decimal

from trainers.data.cache import FULL_DISK, Entry, key_of, require_space
from trainers.data.fingerprints import stamp_of
from trainers.data.parallel import progress_bar
from trainers.data.sources.archive_formats import DAMAGE, Member, members
from trainers.data.sources.listing import is_clutter
from trainers.errors import UserError
from trainers.terminal import say

ARCHIVE_SUFFIX = re.compile(r"\.(zip|rar|7z|tar|tgz|tbz2?|txz|tar\.(gz|bz2|xz))$", re.I)
MAX_MEMBERS = 5_000_000
DISK_BLOCK = 4096


class DamagedArchive(UserError):
    """It cannot be read to its end."""


def is_archive(name: str) -> bool:
    return bool(ARCHIVE_SUFFIX.search(name))


def unpacked(archive: Path, limit_gb: float, origin: str) -> Path:
    """The folder in the cache that holds the archive's files."""
    entry = Entry("sources", key_of(str(archive), stamp_of(archive.stat())), origin)
    return entry.built(lambda folder: unpack(archive, folder, limit_gb))


def unpack(archive: Path, folder: Path, limit_gb: float) -> None:
    try:
        size = _unpacked_size(archive, limit_gb)
        require_space(size, f"Unpacking {archive.name}")
        say(f"Unpacking {archive.name} ({decimal(size)})")
        with progress_bar() as bar:
            task = bar.add_task("Unpacking", total=size)
            for member in members(archive):
                if parts := _safe_parts(member.name, archive):
                    _write(member, folder.joinpath(*parts))
                bar.advance(task, member.size + DISK_BLOCK)
    except DAMAGE as error:
        if getattr(error, "errno", None) in FULL_DISK:
            raise
        cause = str(error).partition("\n")[0].rstrip(".:") or "it ends too early"
        raise DamagedArchive(
            f"Cannot unpack {archive}: {cause}. If it is cut short, fetch it "
            "again; if it has a password or several parts, unpack it yourself and give the folder."
        ) from error


def _unpacked_size(archive: Path, limit_gb: float) -> int:
    """From the headers alone, so that a refusal comes before anything is written."""
    size = 0
    for count, member in enumerate(members(archive), start=1):
        _safe_parts(member.name, archive)
        size += member.size + DISK_BLOCK
        if size > limit_gb * 1e9:
            raise UserError(
                f"{archive} unpacks to more than the limit of {limit_gb:g} GB. "
                "If that is as it should be, raise --max-unpacked-gb."
            )
        if count > MAX_MEMBERS:
            raise UserError(
                f"{archive} has over {MAX_MEMBERS:,} files. Unpack it yourself and give the folder."
            )
    return size


def _safe_parts(name: str, archive: Path) -> list[str]:
    """The member's path below the folder; none for clutter."""
    parts = [part for part in name.replace("\\", "/").split("/") if part not in ("", ".")]
    if ".." in parts or name.startswith(("/", "\\")):
        raise UserError(
            f"{archive} has a member, {name}, that points outside its own folder. "
            "Pack it again with relative paths."
        )
    return [] if any(map(is_clutter, parts)) else parts


def _write(member: Member, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    with target.open("wb") as file:
        for block in member.blocks():
            if file.tell() + len(block) > member.size:
                raise RuntimeError(f"{member.name} is larger than its header says")
            file.write(block)
