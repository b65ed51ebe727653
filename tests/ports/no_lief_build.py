"""Where a build without LIEF differs. Only `scripts/test-ports no-lief` collects this file."""

import json
import subprocess


def test_the_worker_does_not_link_it(build):
    assert "LIEF" not in subprocess.check_output(["readelf", "-d", build / "reverify-worker"], text=True)


def test_asking_for_it_says_how_to_get_it(reverify):
    assert "liblief-dev" in reverify("parse", "/usr/bin/true", "--backend", "lief", status=1).stderr


def test_a_cross_check_is_reported_as_unavailable_and_changes_no_verdict(reverify):
    claims = json.dumps([{"kind": "section_present", "name": name} for name in (".text", ".absent")])
    report = json.loads(reverify("verify", "/usr/bin/true", "--claim", claims, "--cross-check", "--json").stdout)
    assert [result["verdict"] for result in report["results"]] == ["VERIFIED", "REFUTED"]
    assert report["receipt"]["cross_check"]["status"] == "unavailable"
