"""The files that the installer edits."""

import json

from benchmarks.scaling.case import Case, Job, many_keys, put


def install(harness: str, path: str, content: str) -> Job:
    put(path, content)
    return Job(["reverify", "rollover", "install", "--harness", harness, "--mcp", "--json"], '"error": null')


def hook_entries(count: int, command: str) -> Job:
    groups = [{"hooks": [{"type": "command", "command": command}]}] * count
    return install("codex", ".codex/hooks.json", json.dumps({"hooks": {"Stop": groups}}, indent=2))


def commented(count: int) -> Job:
    members = "".join(f'  // comment\n  "key{i}": {i},\n' for i in range(count))
    return install("opencode", ".config/opencode/opencode.jsonc", f"{{\n{members}}}\n")


def toml_tables(count: int) -> Job:
    tables = "".join(f'[projects."/home/me/{i}"]\ntrust_level = "trusted"\n' for i in range(count))
    return install("codex", ".codex/config.toml", tables)


def instructions(lines: int) -> Job:
    return Job(["reverify", "rollover", "instructions", "--write", put("AGENTS.md", "A rule.\n" * lines)],
               "written")


CASES = [
    Case("Keys in JSON settings", 2000, lambda n: install("claude", ".claude.json", json.dumps(many_keys(n)))),
    Case("Keys and comments in JSONC settings", 2000, commented),
    Case("Tables in TOML settings", 190, toml_tables),
    Case("Hooks of the user's own", 100, lambda n: hook_entries(n, "make lint")),
    Case("Lines in an instructions file", 10_000, instructions),
]
