"""Seconds from a receipt to the successor's first request, beside the same CLI's cold start."""

import json
import statistics
import sys
import time
from datetime import datetime
from pathlib import Path

from model import Reply, Turn
from rollover_check import REQUEST, Agent, Run
from terminal import wait_until

ROLLOVERS = 3


class TimedAgent(Agent):
    def __init__(self) -> None:
        super().__init__(ROLLOVERS, mid_turn=True)
        self.opened_at: list[float] = []

    def __call__(self, turn: Turn) -> Reply:
        now = time.time()
        reply = super().__call__(turn)
        if len(self.first_turns) > len(self.opened_at):
            self.opened_at.append(now)
        return reply


def main(harness: str, how: str) -> None:
    agent = TimedAgent()
    run = Run(harness, agent, installed=how == "installed")
    started = time.time()
    if how == "installed":
        run.tui(REQUEST)
        wait_until(lambda: agent.ended, 600)
    else:
        run.headless(REQUEST, 600)
    if run.faults(REQUEST):
        raise SystemExit("; ".join(run.faults(REQUEST)))
    lines = (Path.home() / ".reverify/rollover/events.jsonl").read_text().splitlines()
    receipts = [datetime.fromisoformat(event["at"]).timestamp()
                for event in map(json.loads, lines) if event["event"] == "receipt"]
    gaps = [opened - receipt for receipt, opened in zip(receipts, agent.opened_at[1:], strict=True)]
    cold_s = agent.opened_at[0] - started
    print(json.dumps({"fresh_s": statistics.median(gaps), "each_s": gaps, "cold_s": cold_s}))


if __name__ == "__main__":
    main(*sys.argv[1:])
