"""unicorn 2.0.1 on an AArch64 host. Only `scripts/test-ports aarch64` collects this file."""

import json


def test_a_unicorn_that_skips_memory_hooks_decides_nothing(reverify):
    # The read lies past the end of the code, in its page.
    claim = {"kind": "emulate_result", "code": "8b1d00000000", "arch": "x86_64", "expect_registers": {"rsi": 0}}
    result, = json.loads(reverify("verify", "00", "--claim", json.dumps(claim), "--json").stdout)["results"]
    assert result["verdict"] == "INCONCLUSIVE" and "unicorn 2.1.2" in result["detail"]
