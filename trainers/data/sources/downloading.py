"""A download that is retried, goes on where it broke, and is whole or refused."""

import hashlib
from dataclasses import dataclass, field
from pathlib import Path

import requests
from rich.filesize import decimal
from tenacity import retry, retry_if_exception, stop_after_attempt, wait_exponential

from trainers.data.cache import require_space
from trainers.data.parallel import progress_bar
from trainers.terminal import say

TIMEOUT = (10, 60)


class BrokenDownload(requests.RequestException):
    """The bytes that came are not the file."""


@dataclass(frozen=True)
class Remote:
    """`checksum` is a hashlib algorithm and its hex digest."""

    url: str
    size: int | None = None
    checksum: tuple[str, str] | None = None
    headers: dict[str, str] = field(default_factory=dict, repr=False)


def _may_pass(error: BaseException) -> bool:
    if isinstance(error, requests.HTTPError) and error.response is not None:
        return error.response.status_code >= 500 or error.response.status_code in (408, 429)
    return isinstance(error, requests.RequestException)


retried = retry(
    retry=retry_if_exception(_may_pass),
    stop=stop_after_attempt(6),
    wait=wait_exponential(1),
    before_sleep=lambda state: say(f"The download failed. Trying again in {state.upcoming_sleep:.0f} s."),
    reraise=True,
)


@retried
def download(remote: Remote, target: Path) -> None:
    """Raises requests' errors. A host that gives neither size nor checksum leaves the check to the archive."""
    have = target.stat().st_size if target.exists() else 0
    headers = {
        **remote.headers,
        "Accept-Encoding": "identity",
        **({"Range": f"bytes={have}-"} if have else {}),
    }
    with requests.get(remote.url, headers=headers, stream=True, timeout=TIMEOUT) as response:
        if response.status_code == requests.codes.range_not_satisfiable:
            _refuse(target, "the host cannot go on where it broke")
        response.raise_for_status()
        have = have if response.status_code == requests.codes.partial_content else 0
        length = response.headers.get("Content-Length")
        size = remote.size or (have + int(length) if length else None)
        require_space((size or have) - have, f"Downloading {target.name}")
        say(f"Downloading {remote.url}" + (f" ({decimal(size)})" if size else ""))
        with target.open("ab" if have else "wb") as file, progress_bar() as bar:
            task = bar.add_task("Downloading", total=size, completed=have)
            for block in response.iter_content(2**16):
                bar.advance(task, file.write(block))
    if size and target.stat().st_size != size:
        _refuse(target, f"{target.stat().st_size:,} bytes came, not {size:,}")
    if remote.checksum:
        algorithm, expected = remote.checksum
        with target.open("rb") as written:
            if hashlib.file_digest(written, algorithm).hexdigest() != expected:
                _refuse(target, f"its {algorithm} checksum is wrong")


def _refuse(target: Path, reason: str) -> None:
    target.unlink(missing_ok=True)
    raise BrokenDownload(reason)
