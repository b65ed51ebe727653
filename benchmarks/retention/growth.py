"""How the time to build an opening grows with the user's messages, all of which it weighs.

    python3 -m benchmarks.retention.growth
"""

import json
import tempfile
from pathlib import Path

from benchmarks.common.product import program
from benchmarks.common.records import write_record
from benchmarks.common.timing import compare

COUNTS = (10, 1_000, 10_000)
MESSAGE_BYTES = 200


def write_chain(state: Path, count: int) -> None:
    folder = state / "chains" / f"of-{count}"
    (folder / "project").mkdir(parents=True)
    chain = {"version": 1, "project": str(folder / "project"), "updated_at": "2026-01-01T00:00:00.000Z",
             "session_number": 1, "sessions": [{"number": 1}]}
    (folder / "chain.json").write_text(json.dumps(chain))
    with (folder / "messages.jsonl").open("w") as journal:
        for n in range(count):
            text = (f"Message {n}: please look at the next part. " * 9)[:MESSAGE_BYTES]
            record = {"version": 1, "kind": "user", "session": 1, "offset": n, "text": text}
            print(json.dumps(record), file=journal)


def main() -> None:
    with tempfile.TemporaryDirectory() as state:
        for count in COUNTS:
            write_chain(Path(state), count)
        commands = {str(count): [str(program()), "rollover", "preview", f"of-{count}"] for count in COUNTS}
        env = {"REVERIFY_ROLLOVER_STATE_DIR": state, "HOME": state, "PATH": "/usr/bin:/bin"}
        costs = compare(commands, rounds=15, env=env)
    for name, cost in costs.items():
        print(f"{name:>6} messages: {cost.cpu_s * 1000:5.1f} ms of CPU, {cost.peak_kib / 1024:4.1f} MiB")
    write_record("opening-growth", {"by_messages": {name: vars(cost) for name, cost in costs.items()}})


if __name__ == "__main__":
    main()
