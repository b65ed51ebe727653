"""What `orchestrate` reads: its goal and targets, a server's reply, and an agent CLI's output."""

import json
import os
import threading
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from benchmarks.scaling.case import Case, Job, json_lines, put
from benchmarks.scaling.claims import CONTENT, byte_claims

DONE = json.dumps({"done": "the summary"})


class Handler(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        self.rfile.read(int(self.headers["Content-Length"]))
        self.send_response(200)
        self.end_headers()
        self.wfile.write(Path("answer").read_bytes())

    def log_message(self, *args: object) -> None:
        pass


@cache
def server_url() -> str:
    """A server that answers every request with the file "answer"."""
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return f"http://127.0.0.1:{server.server_port}/v1"


def streamed(pieces: list[str], *flags: str, command: str = "orchestrate", proof: str = "the summary") -> Job:
    choices = [*({"delta": {"content": piece}} for piece in pieces), {"finish_reason": "stop"}]
    put("answer", "".join(f"data: {json.dumps({'choices': [choice]})}\n\n" for choice in choices))
    return Job(["reverify", command, put("target", CONTENT), "--goal", "map it", "--driver", "openai",
                "--base-url", server_url(), "--api-key", "dummy", "--json", *flags], proof)


def claims_in_reply(count: int) -> Job:
    reply = json.dumps({"claims": byte_claims(count)})
    return streamed([reply], "--rounds", "2", "--min-information", "1e9", command="reconstruct",
                    proof=f'"verified": {count}')


def turns(count: int) -> Job:
    reply = json.dumps({"note": "thinking", "checkpoint": {"next": "more"}})
    return streamed([reply], "--max-turns", "1", "--max-sessions", str(count), proof=f'"sessions": {count}')


def cli_events(count: int) -> Job:
    os.chmod(put("bin/claude", '#!/bin/sh\nexec cat "$HOME/printed"\n'), 0o755)
    put("printed", json_lines([*[{"type": "system"}] * count, {"type": "result", "result": DONE}]))
    return Job(["reverify", "orchestrate", "00", "--goal", "map it", "--driver", "claude"], "the summary",
               env={"PATH": f"{os.path.abspath('bin')}:{os.environ['PATH']}"})


def many_targets(count: int) -> Job:
    """The budget stops the run at once, which leaves the handling of the list."""
    return Job(["reverify", "orchestrate", *(f"{i:08x}" for i in range(count)), "--goal", "map it",
                "--max-tokens", "1", "--no-ledger", "--json"], f"{count - 1:08x}")


CASES = [
    Case("Events in a server's stream", 2000, lambda n: streamed([*["word "] * n, DONE])),
    Case("Bytes of prose and brackets in a reply", 30_000, lambda n: streamed(["a [b] " * (n // 6), DONE])),
    Case("Claims in a reply", 50, claims_in_reply),
    Case("Sessions of one task", 10, turns),
    Case("Events that an agent CLI prints", 5000, cli_events),
    Case("Bytes in `--goal`", 1000, lambda n: streamed([DONE], "--goal", "g" * n)),
    Case("Targets of one run", 300, many_targets),
]
