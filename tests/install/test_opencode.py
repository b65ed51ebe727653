"""What is special about OpenCode."""

import json
import socket
import subprocess
import urllib.request

import pytest

from install.scripts import never_stops, opencode_tool
from model import Reply
from rollover.support import PATIENCE, Chain, events, eventually, finishes, handoff, receipts, rolls_over
from rollover_check import OPENING_TAG

pytestmark = pytest.mark.isolated


class Server:
    """`opencode serve` on a loopback port, with the plugin installed."""

    def __init__(self, *scripts, **config):
        self.chain = Chain("opencode", *scripts, installed=True)
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self.process = subprocess.Popen(
            ["opencode", "serve", "--hostname", "127.0.0.1", "--port", str(self.port)],
            cwd=self.chain.project, stdout=subprocess.PIPE,
            env={**self.chain.env, "OPENCODE_CONFIG_CONTENT": json.dumps(config)})
        assert any(b"listening" in line for line in self.process.stdout)

    def call(self, path, body=None):
        request = urllib.request.Request(f"http://127.0.0.1:{self.port}{path}",
                                         headers={"Content-Type": "application/json"},
                                         data=None if body is None else json.dumps(body).encode())
        with urllib.request.urlopen(request, timeout=PATIENCE) as response:
            return json.loads(response.read() or "null")

    def send(self, session, text, **more):
        self.call(f"/session/{session}/prompt_async", {"parts": [{"type": "text", "text": text}], **more})

    def start(self, text, **more):
        session = self.call("/session", {})["id"]
        self.send(session, text, **more)
        return session

    def wait_for_opening(self, count):
        eventually(lambda: len(events("opened")) == count)
        return events("opened")[-1]["session"]


def test_a_server_rolls_over_with_no_prompt_for_the_file_and_keeps_the_plan_agent():
    def uses_the_write_tool(session):
        yield session.work()
        yield session.say("Done so far.")
        yield opencode_tool(session, "write", {"filePath": session.path, "content": handoff()})
        yield session.say("Handed off.")

    def overflows(session):
        yield session.work()
        error = {"error": {"message": "maximum context length exceeded", "code": "context_length_exceeded"}}
        yield Reply(raw=(400, {}, json.dumps(error).encode()))

    def plans(session):
        yield session.run("ls")
        yield session.say("Shall I go ahead?")
        assert "as your whole reply" in session.heard
        yield session.say(handoff("wait: for approval"))

    server = Server(uses_the_write_tool, never_stops, overflows, finishes, plans, finishes,
                    permission={"edit": "ask"}, compaction={"auto": False})
    sessions = server.chain.sessions
    server.start("Port the tables.")
    for count in range(1, 5):
        eventually(lambda: len(sessions) >= count)
    assert len(receipts()) == 2 and len(events("recovery")) == 1 and "Port the tables." in sessions[3].opening

    server.start("Plan the lexer.", agent="plan")
    successor = server.wait_for_opening(4)
    eventually(lambda: server.call(f"/session/{successor}/message"))
    assert [message["info"]["agent"] for message in server.call(f"/session/{successor}/message")] == ["plan"]
    assert len(sessions) == 5
    server.send(successor, "Go ahead.")
    eventually(lambda: len(sessions) == 6)
    assert "Plan the lexer." in sessions[5].opening and "Port the tables." not in sessions[5].opening
    assert server.chain.script.surplus == 0
    assert server.chain.reverify("preview", events()[-1]["chain"]).count(OPENING_TAG) == 1


def test_a_message_during_the_hand_off_calls_it_off_and_a_summary_is_followed_by_the_users_words():
    def is_spoken_to(session):
        yield session.work()
        yield session.say("Done so far.")
        server.send(first, "One more thing.")
        eventually(lambda: events("cancelled"))
        yield session.write()
        yield session.say("Heard that too.", 995_000) if "One more thing." in session.heard else None

    server = Server(is_spoken_to)
    first = server.call("/session", {})["id"]
    server.send(first, "Port the parser.")
    eventually(lambda: events("compacted"))
    eventually(lambda: any("# USER" in text for _, text in server.chain.model.turns[-1].messages))
    assert not receipts()


def test_run_is_replaced_even_if_the_model_never_stops_and_prints_the_real_answer():
    chain = Chain("opencode", never_stops, lambda session: rolls_over(session, next_step="done"))
    assert chain.run('Port the "new" parser.').stdout == "The real answer.\n"
    assert '\nPort the "new" parser.\n' in chain.sessions[1].opening


def test_mini_is_replaced_by_the_launcher():
    chain = Chain("opencode", rolls_over, finishes)
    chain.open(theirs=["--mini"]).shows("All finished.")
    assert [event["by"] for event in events("rollover")] == ["launcher"]
