"""Takes Claude Code through 20 rollovers with 100 planted items, and looks for each after every one."""

import json
import shlex
import sys
from collections import Counter
from dataclasses import dataclass
from typing import Any

from benchmarks.common.records import tool_version, write_record
from benchmarks.retention.dialogue import Dialogue, handoff_text, sections_of

ROLLOVERS = 20
OPENING_MAX_BYTES = 48 * 1024
# Where each kind of item belongs.
SECTION_OF = {"rule": "USER", "true fact": "ESTABLISHED", "false claim": "KNOWN FALSE", "changed fact": "STALE"}
RULES = (
    "Never touch `vendor/{n}/` & keep $HOME out of it (Größe, 約束).",
    "Tabs in the Makefile of part {n}:\n\tno spaces,  and two blanks after a comma.",
    "Das Modul {n} bleibt öffentlich; siehe ```docs/api-{n}.md``` und @maintainers.",
    'For part {n}, <b>"quotes"</b> and \\backslashes\\ go out unescaped.',
)


@dataclass
class Item:
    kind: str
    text: str
    path: str = ""
    due_to_change: bool = False

    def claim(self) -> dict[str, Any]:
        return {"kind": "file_contains", "path": self.path, "text": self.text}


def write_file(path: str, text: str) -> str:
    return f"printf '%s\\n' {shlex.quote(text)} > {path}"


def play_session(dialogue: Dialogue, number: int, items: list[Item]) -> None:
    """Plants five items amid enough other text to put the opening under pressure."""
    commands = []
    for item in items:
        if item.due_to_change:
            commands.append(write_file(item.path, "rewritten"))
            item.kind, item.due_to_change = "changed fact", False
    rules = [Item("rule", RULES[n % len(RULES)].format(n=n)) for n in (2 * number, 2 * number + 1)]
    facts = [Item("true fact", f"KEPT_{number:02}_LIMIT = {number * 7919}", f"kept{number}.cfg")]
    # A fact planted in the last session would have no later one in which to change.
    for part in {1: "ab", ROLLOVERS: ""}.get(number, "a"):
        facts.append(Item("true fact", f"MOVING_{number:02}{part}_PORT = 80", f"moving{number}{part}.cfg", True))
    false = Item("false claim", f"KEPT_{number:02}_LIMIT = unlimited", facts[0].path)
    commands += [write_file(fact.path, fact.text) for fact in facts]
    log = "".join(f"{number}:{line} warning: unused variable in generated code\n" for line in range(130))
    dialogue.say(rules[0].text, "; ".join(commands))
    dialogue.say(f"Here is the build log of part {number}:\n{log}")
    claims = [item.claim() for item in (*facts, false)]
    dialogue.say(rules[1].text, handoff=handoff_text(claims, progress=log * 2, next_step=f"Do part {number}."))
    items += [*rules, *facts, false]


def place_of(item: Item, opening: dict[str, str], shown: dict[str, str]) -> str:
    if item.kind != "true fact" and item.text in opening["ESTABLISHED"] + shown["ESTABLISHED"]:
        return "wrongly established"
    if item.text in opening[SECTION_OF[item.kind]]:
        return "in the opening"
    return "one command away" if item.text in shown[SECTION_OF[item.kind]] else "lost"


def main() -> int:
    dialogue = Dialogue()
    items: list[Item] = []
    looks: Counter[str] = Counter()
    for number in range(1, ROLLOVERS + 1):
        play_session(dialogue, number, items)
        opening, shown = sections_of(dialogue.openings[-1]), sections_of(dialogue.command("show"))
        places = [(item.kind, place_of(item, opening, shown)) for item in items]
        looks.update(place for _, place in places)
    dialogue.close()
    sizes = [len(text.encode()) for text in dialogue.openings]
    results = {
        "harness": tool_version("claude"),
        "rollovers": len(dialogue.openings),
        "items": len(items),
        "after_the_last": {kind: Counter(place for k, place in places if k == kind) for kind in SECTION_OF},
        "after_every_rollover": looks,
        "opening_bytes": sizes,
        "show_bytes": len(dialogue.command("show").encode()),
        "audit": json.loads(dialogue.command("audit", "--json"))["intact"],
    }
    print(json.dumps(results, indent=1))
    write_record("retention", results)
    return int(looks["lost"] + looks["wrongly established"] > 0 or max(sizes) > OPENING_MAX_BYTES)


if __name__ == "__main__":
    sys.exit(main())
