"""What is special about Gemini CLI."""

import json

import pytest

from install.scripts import gemini_tool, never_stops
from rollover.support import Chain, Screen, events, finishes, handoff, receipts, rolls_over
from rollover_check import SMALL

pytestmark = pytest.mark.isolated


def test_no_approval_is_needed_a_waiting_successor_waits_and_no_message_is_lost():
    def plans(session):
        yield session.say("Reading.", SMALL)
        yield session.say("Shall I go ahead?")
        yield gemini_tool("write_file", {"file_path": session.path, "content": handoff("wait: for approval")})
        yield session.say("Handed off.")

    def hands_off_slowly(session):
        yield session.say("Going ahead.", SMALL)
        yield session.say("Part two is done.")
        screen.send("One more thing.")
        yield session.say(handoff())

    def answers(session):
        yield session.say("Opened.", SMALL)
        yield session.say("Heard that too." if "One more thing." in session.heard else "Lost.", SMALL)

    chain = Chain("gemini", plans, hands_off_slowly, answers, installed=True)
    screen = Screen(["gemini", "-i", "Plan the port."], str(chain.project), chain.env)
    screen.shows("Reading.")
    screen.send("Mind the tests.")
    screen.shows("a fresh session waits for you")
    assert len(chain.sessions) == 1
    screen.send("Yes, go ahead.")
    screen.shows("Going ahead.")
    assert "Mind the tests." in chain.sessions[1].opening and "Shall I go ahead?" in chain.sessions[1].opening
    screen.send("Next part.")
    screen.shows("Heard that too.")
    assert "Yes, go ahead." in chain.sessions[2].opening and len(receipts()) == 2


def test_a_turn_that_never_ends_a_full_window_and_one_json_result():
    def overflows(session):
        yield session.work()
        yield session.run("true", 1_045_000)

    def ends(session):
        yield from rolls_over(session, next_step="done")

    chain = Chain("gemini", never_stops, overflows, ends)
    settings = chain.project.parent / ".gemini/settings.json"
    no_compression = {"model": {"compressionThreshold": 2}}
    settings.write_text(json.dumps({**json.loads(settings.read_text()), **no_compression}))
    done = chain.run("Port the tables.", theirs=["-o", "json", "-e", "none"])
    assert json.loads(done.stdout)["response"] == "The real answer."
    assert chain.sessions[1].opening.count("Port the tables.") == 1
    assert len(events("recovery")) == 1 and len(receipts()) == 2
    assert "Port the tables." in chain.sessions[2].opening


def test_after_a_compression_the_users_words_come_back_and_the_summary_is_not_one_of_them():
    def is_compressed(session):
        yield session.work()
        yield session.say("Done so far.", 600_000)  # our request is the prompt that sets it off
        yield session.run("reverify rollover request --reason test", SMALL)
        yield session.write()
        yield session.say("Handed off.")

    chain = Chain("gemini", is_compressed, finishes, installed=True)
    chain.run("Port the tables.")
    assert len(events("compacted")) == 1
    assert "Scripted side answer." in chain.sessions[0].heard and "# USER" in chain.sessions[0].heard
    opening = chain.sessions[1].opening
    assert opening.count("Port the tables.") == 1 and "Scripted side answer." not in opening
