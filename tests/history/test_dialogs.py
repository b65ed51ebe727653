"""Words that reach the model in other ways than a typed message, in the real terminal interfaces."""

import base64
import json
import re
import subprocess
import time
from pathlib import Path

import pytest

from model import Reply
from protocols import anthropic_messages, openai_responses
from rollover_check import Run
from terminal import wait_until

pytestmark = pytest.mark.isolated

PIXEL = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAIAAACQd1PeAAAADElEQVR4nGNgZGIGAAAOAAfXb+R4AAAAAElFTkSuQmCC")
OPTIONS = [{"label": "SQLite", "description": "small"}, {"label": "Postgres", "description": "large"}]
QUESTION = {"question": "Which database?", "header": "Store", "options": OPTIONS}


class Screen:
    """The launcher in a terminal. The model gives `replies` in turn: each is a text or makes a Reply."""

    def __init__(self, harness):
        self.replies = []
        self.run = Run(harness, self.reply)
        (self.run.project / "shot.png").write_bytes(PIXEL)

    def reply(self, turn):
        reply = self.replies.pop(0) if self.replies else "Idle."
        return Reply(reply) if isinstance(reply, str) else reply(turn)

    def start(self, request):
        self.terminal = self.run.tui(request)

    def wait(self, text):
        assert wait_until(lambda: text in self.terminal.screen(), 120), self.terminal.screen()

    def press(self, *keys, until):
        """A key is ignored just after a dialog has opened, and is part of a paste just after text."""
        for _ in range(8):
            time.sleep(0.5)
            self.terminal.press(*keys)
            if wait_until(lambda: until in self.terminal.screen(), 15):
                return
        pytest.fail(self.terminal.screen())

    def say(self, text, until):
        self.terminal.type(text)
        self.wait(text)
        self.press("Enter", until=until)

    def stored(self, count):
        def messages():
            argv = ["reverify", "rollover", "show", "--section", "user", "--json"]
            return json.loads(subprocess.check_output(argv, cwd=self.run.project))["messages"]

        wait_until(lambda: len(messages()) >= count, 30)
        return messages()


def claude_tool(name, **arguments):
    def reply(turn):
        kind, body = anthropic_messages.respond(turn.body, [anthropic_messages.tool_use(name, arguments)], 1000)
        return Reply(raw=(200, {"Content-Type": kind}, body))

    return reply


def write_plan(text):
    def reply(turn):
        path = re.findall(r"/[\w/.-]+/plans/[\w-]+\.md", json.dumps(turn.body))[-1]
        return claude_tool("Write", file_path=path, content=text)(turn)

    return reply


def test_claude_dialogs_commands_plans_and_images():
    screen = Screen("claude")
    (screen.run.project / ".claude/commands").mkdir(parents=True)
    (screen.run.project / ".claude/commands/fix.md").write_text("Fix ticket $ARGUMENTS with care.")
    screen.replies += [claude_tool("AskUserQuestion", questions=[{**QUESTION, "multiSelect": False}]),
                       claude_tool("Write", file_path=str(screen.run.project / "a.txt"), content="x"), "ONE"]
    screen.start("Set up a store.")
    screen.wait("Which database?")
    screen.press("Enter", until="Do you want to create")
    screen.press("Tab", until="tell Claude")
    screen.say("but keep it short", until="ONE")
    screen.replies += ["TWO", "THREE"]
    screen.say("/fix 12", until="TWO")
    screen.terminal.type(f"\x1b[200~{screen.run.project / 'shot.png'}\x1b[201~")
    screen.wait("[Image #1]")
    screen.say(" looks like this on my screen", until="THREE")
    screen.replies += [write_plan("Move the tables."), claude_tool("ExitPlanMode"),
                       write_plan("Copy them first."), claude_tool("ExitPlanMode"), "FOUR"]
    screen.say("/plan the move", until="Tell Claude what to change")
    screen.press("Down", until="❯ 3.")
    screen.say("add a backup", until="Copy them first.")
    screen.press("Enter", until="FOUR")
    stored = screen.stored(8)
    assert [(m["label"], m["text"], m["question"]) for m in stored] == [
        (None, "Set up a store.", None),
        ("answer", "SQLite", "Which database?"),
        ("approval", "but keep it short", f"Write: {screen.run.project}/a.txt"),
        ("slash command", "/fix 12", None),
        (None, "[Image #1] looks like this on my screen", None),
        ("slash command", "/plan the move", None),
        ("refusal", "add a backup", "ExitPlanMode"),
        ("plan", "", None)]
    assert [m["number"] for m in stored if m["current"]] == [6]
    contents = [[Path(path).read_bytes().strip() for path in m["attachments"]] for m in stored]
    assert contents[3:5] == [[b"Fix ticket 12 with care."], [PIXEL]]
    assert contents[7] == [b"Copy them first."] * 2


def codex_question(turn):
    call = {"type": "function_call", "call_id": "call_1", "name": "request_user_input",
            "arguments": json.dumps({"questions": [{**QUESTION, "id": "store"}]})}
    return Reply(raw=(200, {"Content-Type": "text/event-stream"}, openai_responses._stream(call, 1000)))


def test_codex_dialogs_and_plans():
    screen = Screen("codex")
    screen.replies += ["ONE", codex_question, "<proposed_plan>\nMove the tables.\n</proposed_plan>", "TWO"]
    screen.start("Set up a store.")
    screen.wait("ONE")
    screen.say("/plan the move of all the tables", until="Which database?")
    screen.press("Enter", until="implement this plan")
    screen.press("Enter", until="TWO")
    stored = screen.stored(5)
    assert [(m["label"], m["text"]) for m in stored] == [
        (None, "Set up a store."), (None, "the move of all the tables"), ("answer", "SQLite"),
        (None, "Implement the plan."), ("plan", "")]
    assert stored[2]["question"].startswith("Which database?")
    assert Path(stored[4]["attachments"][0]).read_text() == "Move the tables.\n"


def test_a_codex_fork_keeps_the_words_and_images_that_it_inherited():
    run = Run("codex", lambda turn: Reply("Done."))
    (run.project / "shot.png").write_bytes(PIXEL)

    def start(*argv):
        subprocess.run(argv, cwd=run.project, env=run.env, stdin=subprocess.DEVNULL, check=True, timeout=120)

    start("codex", "exec", "--image", "shot.png", "--", "Before the fork.")
    thread = next((Path.home() / ".codex/sessions").rglob("*.jsonl")).stem[-36:]
    start(*run.command, "exec", "fork", thread, "After the fork, do more.")
    shown = subprocess.check_output(["reverify", "rollover", "show", "--json"], cwd=run.project)
    first, second = json.loads(shown)["messages"]
    assert (first["text"], second["text"]) == ("Before the fork.", "After the fork, do more.")
    (run.project / "shot.png").unlink()
    assert Path(first["attachments"][0]).read_bytes() == PIXEL
