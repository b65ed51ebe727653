"""200 targets with --jobs 200 beside one target, against a server with 500 ms of latency."""

import argparse
import asyncio
import hashlib
import json
import statistics
import subprocess
import tempfile
import threading
import time
from pathlib import Path

from benchmarks.common.product import Json, program
from benchmarks.common.records import write_record

LATENCY_S = 0.5


def reply(turn: int, turns: int) -> bytes:
    """Each turn has observations, a refutation and a checkpoint; the first a fact with weight."""
    claims: list[Json] = [{"kind": "u64_at", "offset": 4096 + 64 * turn + 8 * i} for i in range(4)]
    claims.append({"kind": "bytes_at", "offset": 2048 + 8 * turn, "expected": "0badc0de"})
    if turn == 0:
        claims.append({"kind": "string_present", "value": "GLIBC_2."})
    content = {"claims": claims, "checkpoint": {"next": f"turn {turn}"}, "done": turn + 1 == turns}
    choice = {"delta": {"content": json.dumps(content)}, "finish_reason": "stop"}
    body = f"data: {json.dumps({'choices': [choice]})}\n\ndata: [DONE]\n\n".encode()
    return b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%s" % (len(body), body)


def start_server(turns: int) -> str:
    """It parses as little as it can, because it shares the cores with what is measured."""
    replies = [reply(turn, turns) for turn in range(turns)]

    async def serve(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        try:
            while True:
                head = await reader.readuntil(b"\r\n\r\n")
                body = await reader.readexactly(int(head.partition(b"Content-Length: ")[2].split()[0]))
                await asyncio.sleep(LATENCY_S)
                writer.write(replies[body.count(b'"role":"assistant"')])
        except (asyncio.IncompleteReadError, ConnectionError):
            writer.close()

    loop = asyncio.new_event_loop()
    server = loop.run_until_complete(asyncio.start_server(serve, "127.0.0.1", 0, backlog=1024))
    threading.Thread(target=loop.run_forever, daemon=True).start()
    return f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}/v1"


def system_programs(count: int) -> list[str]:
    """Each with its own content: a copy would share the ledger's facts."""
    found: dict[bytes, str] = {}
    for path in sorted(Path("/usr/bin").iterdir()):
        if path.is_file() and not path.is_symlink() and 16_000 < path.stat().st_size < 1_000_000:
            content = path.read_bytes()
            if content.startswith(b"\x7fELF") and b"GLIBC_2." in content:
                found.setdefault(hashlib.sha256(content).digest(), str(path))
    if len(found) < count:
        raise SystemExit(f"/usr/bin has only {len(found)} suitable programs; pass a lower --targets")
    return list(found.values())[:count]


def measure(url: str, targets: list[str]) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as folder:
        usage = Path(folder, "usage")
        command = ["/usr/bin/time", "-f", "%U %S %M", "-o", str(usage), str(program()), "orchestrate",
                   *targets, "--goal", "survey", "--driver", "openai", "--base-url", url, "--jobs",
                   str(len(targets)), "--task", "benchmark"]
        start = time.perf_counter()
        subprocess.run(command, cwd=folder, env={"LANG": "C"}, stdout=subprocess.DEVNULL, check=True)
        wall_s = time.perf_counter() - start
        user, system, peak_kib = map(float, usage.read_text().split())
    return {"wall_s": wall_s, "cpu_s": user + system, "peak_mb": peak_kib / 1000}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--targets", type=int, default=200)
    parser.add_argument("--turns", type=int, nargs="+", default=[3, 10])
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()
    targets = system_programs(args.targets)
    results = []
    for turns in args.turns:
        url = start_server(turns)
        pairs = [(measure(url, targets[:1]), measure(url, targets)) for _ in range(args.rounds)]
        one, many = ({key: statistics.median(run[key] for run in runs) for key in runs[0]}
                     for runs in zip(*pairs))
        ratio = many["wall_s"] / one["wall_s"]
        results.append({"turns": turns, "one": one, "many": many, "ratio": ratio})
        print(f"{turns} turns: one target {one['wall_s']:.2f} s, {len(targets)} targets "
              f"{many['wall_s']:.2f} s ({ratio:.2f}x), {many['cpu_s']:.2f} s CPU, {many['peak_mb']:.0f} MB")
    print(write_record("orchestrate-jobs", {"targets": len(targets), "results": results}))


if __name__ == "__main__":
    main()
