"""Takes Claude Code through 20 rollovers with 100 planted items, and looks for each after every one."""

import json
import shlex
import sys
from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from benchmarks.common.records import tool_version, write_record
from benchmarks.retention.dialogue import Dialogue, handoff_text, sections_of

ROLLOVERS = 20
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


@dataclass
class Channel:
    """What was found in the openings of one size."""

    max_bytes: int
    sizes: list[int] = field(default_factory=list)
    every_look: Counter[str] = field(default_factory=Counter)
    last_look: dict[str, Counter[str]] = field(default_factory=dict)

    def look(self, items: list[Item], opening: str, shown: str) -> None:
        self.sizes.append(len(opening.encode()))
        self.last_look = {kind: Counter() for kind in SECTION_OF}
        for item in items:
            place = place_of(item, sections_of(opening), sections_of(shown))
            self.last_look[item.kind][place] += 1
            self.every_look[place] += 1

    def passed(self) -> bool:
        faults = self.every_look["lost"] + self.every_look["wrongly established"]
        return faults == 0 and max(self.sizes) <= self.max_bytes


def main() -> int:
    dialogue = Dialogue()
    items: list[Item] = []
    prompt, hook_context = Channel(48 * 1024), Channel(9000)
    for number in range(1, ROLLOVERS + 1):
        play_session(dialogue, number, items)
        shown = dialogue.command("show")
        prompt.look(items, dialogue.openings[-1], shown)
        hook_context.look(items, dialogue.command("preview", f"--bytes={hook_context.max_bytes}"), shown)
    dialogue.close()
    results = {
        "harness": tool_version("claude"),
        "rollovers": len(dialogue.openings),
        "items": len(items),
        "as_received": vars(prompt),
        "previewed_for_hook_context": vars(hook_context),
        "show_bytes": len(shown.encode()),
        "audit_intact": json.loads(dialogue.command("audit", "--json"))["intact"],
    }
    print(json.dumps(results, indent=1))
    write_record("retention", results)
    return 0 if prompt.passed() and hook_context.passed() else 1


if __name__ == "__main__":
    sys.exit(main())
