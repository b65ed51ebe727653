"""The Messages API."""

import json

import pytest

from orchestrate.endpoint import KEY, Raw, Say, error, event, whole
from orchestrate.sample import GROUNDED, true_claim

DRAFT = json.dumps({"claims": [true_claim(7)], "done": "draft"})


def stream(text, reason):
    return Raw([event({"type": "content_block_delta", "delta": {"type": "text_delta", "text": text}}),
                event({"type": "message_delta", "delta": {"stop_reason": reason}})])


@pytest.mark.parametrize("suffix", ["", "/v1"])
def test_the_prompt_is_cached_and_usage_counts_the_cache(serve, orchestrate, suffix):
    endpoint = serve(Say({"note": "n"}, 4003), Say(GROUNDED, 6003))
    usage = orchestrate(endpoint.origin + suffix, driver="anthropic").report["usage"]
    first, second = endpoint.requests
    assert second.path == "/v1/messages" and second.headers["x-api-key"] == KEY
    assert second.headers["anthropic-version"] and second.body["system"] == first.body["system"]
    assert second.body["system"][0]["cache_control"] == {"type": "ephemeral"}
    assert ["cache_control" in m["content"][0] for m in second.body["messages"]] == [False, False, True]
    assert usage == {"requests": 2, "input_tokens": 10006, "output_tokens": 40, "cached_tokens": 9500}


def test_thinking_is_not_the_answer(serve, orchestrate):
    blocks = [{"type": "thinking", "thinking": DRAFT}, {"type": "text", "text": json.dumps(GROUNDED)}]
    thought = event({"type": "content_block_delta", "delta": {"type": "thinking_delta", "thinking": DRAFT}})
    endpoint = serve(Raw([thought, *stream('{"note": "n"}', "end_turn").parts]),
                     whole({"content": blocks, "stop_reason": "end_turn"}))
    assert orchestrate(endpoint, driver="anthropic").report["facts"] == 1


@pytest.mark.parametrize("failure, reasons", [
    (error(529, "Overloaded", {"retry-after-ms": "1"}, type="overloaded_error"), []),
    (Raw(["event: error\n", event({"type": "error", "error": {"type": "overloaded_error"}})]), []),
    (stream(DRAFT, "max_tokens"), []),
    (error(400, "`temperature` is deprecated for this model", type="invalid_request_error"), []),
    (error(400, "max_tokens: 8192 > 4096, which is the maximum allowed", type="invalid_request_error"), []),
    (error(400, "prompt is too long: 210000 tokens > 200000 maximum"), ["overflow"]),
    (stream(DRAFT, "model_context_window_exceeded"), ["overflow"]),
])
def test_it_recovers(serve, orchestrate, failure, reasons):
    done = orchestrate(serve(failure, GROUNDED), driver="anthropic")
    assert (done.reasons, done.report["facts"], done.report["summary"]) == (reasons, 1, "finished")


def test_a_refusal_is_reported(serve, orchestrate):
    assert "content filter" in orchestrate(serve(stream("", "refusal")), driver="anthropic", status=1).stderr
