"""The product's own defaults, with none of the tests' protective settings."""

import os
import re
import shutil
from ipaddress import ip_address

import pytest

from tests.commands import cutcurve_json, store_in

ADDRESS = re.compile(r'(bind|connect|sendto)\(.*?htons\((\d+)\).*?(?:inet_addr\(|AF_INET6, )"([^"]+)"')


def is_loopback(text):
    address = ip_address(text)
    return (getattr(address, "ipv4_mapped", None) or address).is_loopback


@pytest.mark.usefixtures("loopback_only")
@pytest.mark.skipif(not shutil.which("strace"), reason="needs strace, to record every process's calls")
def test_a_run_stays_on_loopback_and_out_of_the_home_folder_and_repeats_exactly(tmp_path, finished):
    home, calls = tmp_path / "home", tmp_path / "calls"
    home.mkdir()
    recorder = ["strace", "-f", "--seccomp-bpf", "-e", "trace=bind,connect,sendto", "-s", "64", "-o", calls]
    clean = {"HOME": str(home), "PATH": os.environ["PATH"], "LANG": "C.UTF-8"}
    result = cutcurve_json("select", *finished.options, cwd=tmp_path, prefix=recorder, env=clean)

    seen = set(ADDRESS.findall(calls.read_text()))
    assert {"bind", "connect"} <= {call for call, _, _ in seen}
    assert [call for call in seen if not is_loopback(call[2]) or call[1] == "53"] == []
    assert {path.name for path in home.iterdir()} <= {".cache", ".config"}
    assert {path.name for path in home.glob("*/*")} <= {"cutcurve", "matplotlib", "fontconfig"}
    finished.assert_equalled_by(store_in(tmp_path), result["run_id"])
