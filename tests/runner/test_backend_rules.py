"""The parts of the backends that need no model."""

import math
from email.utils import formatdate

import pytest

import benchvalid
from benchvalid.core.options.candidate import Candidate
from benchvalid.runner.backends import Sent
from benchvalid.runner.backends.endings import option_scores
from benchvalid.runner.backends.wire import failure_in, refused_settings, seconds_to_wait, settings_in


@pytest.mark.parametrize(("zero_next", "expected"), [(0.9, [0.06, 0.3, 0.54]), (0.1, [0.54, 0.3, 0.06])])
def test_1_and_10_share_the_probability_of_their_first_digit(zero_next, expected):
    following = {(): [math.log(each) for each in (0.1, 0.6, 0.3)], (1,): [math.log(zero_next)]}
    assert [math.exp(score) for score in option_scores([(1,), (2,), (1, 0)], following)] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("request_body", "sent"),
    [
        ({"temperature": 0, "max_tokens": 5, "seed": 1, "messages": [{"seed": 2}]}, Sent(0, 5, seed=1)),
        ({"max_output_tokens": 5, "reasoning": {"effort": "low"}, "temperature": None}, Sent(None, 5, "low")),
        ({"inferenceConfig": {"maxTokens": 5, "temperature": 1}}, Sent(1, 5)),
    ],
)
def test_settings_are_read_from_the_request(request_body, sent):
    assert settings_in(request_body) == sent


def test_an_error_finish_is_a_failure_and_an_unusual_one_is_not():
    assert "overloaded" in failure_in({"choices": [{"finish_reason": "error", "error": "overloaded"}]}).message
    assert failure_in({"choices": [{"finish_reason": "eos_token", "message": {"content": "4"}}]}) is None


@pytest.mark.parametrize(
    ("message", "refused"),
    [("Unknown name 'seed'", {"seed"}), ("temperature must be at most 2", set()), ("Unknown model", set())],
)
def test_a_setting_is_given_up_only_if_the_server_does_not_take_it(message, refused):
    assert refused_settings(message) == refused


def test_a_reasoning_effort_raises_only_the_default_limit():
    given = [{"reasoning_effort": "low"}, {"reasoning_effort": "none"}, {"reasoning_effort": "low", "max_tokens": 9}]
    assert [Candidate(backend="openai", model="m", **fields).max_tokens for fields in given] == [16384, 512, 9]


@pytest.mark.parametrize(
    ("headers", "seconds"),
    [
        ({"Retry-After": "20"}, 20),
        ({"retry-after": "2", "retry-after-ms": "1500"}, 1.5),
        ({"Retry-After": formatdate(1030, usegmt=True)}, 30),
        ({"Retry-After": formatdate(900, usegmt=True)}, 0),
        ({"Retry-After": "soon"}, None),
        ({"Retry-After": "-1"}, None),
        ({}, None),
    ],
)
def test_retry_after_is_seconds_or_a_date(headers, seconds, monkeypatch):
    monkeypatch.setattr("time.time", lambda: 1000)
    assert seconds_to_wait(headers) == seconds


@pytest.mark.parametrize(
    ("model", "fields", "limit", "budget"),
    [
        ("anthropic/claude-sonnet-4-5", {"reasoning_effort": "medium"}, 16384, 10000),
        ("anthropic/claude-sonnet-4-20250514", {"reasoning_effort": "high"}, 32000, 16000),
        ("bedrock/us.anthropic.claude-opus-4-1-20250805-v1:0", {"reasoning_effort": "max"}, 32000, 24000),
        ("anthropic/claude-3-7-sonnet-latest", {"reasoning_effort": "max", "max_tokens": 64000}, 64000, 32000),
        ("anthropic/claude-haiku-4-5", {"reasoning_effort": "low", "max_tokens": 1366}, 1366, 1024),
        ("anthropic/claude-haiku-4-5", {"reasoning_effort": "none"}, 512, None),
        ("anthropic/claude-opus-4-6", {"reasoning_effort": "max"}, 16384, None),
        ("openrouter/anthropic/claude-sonnet-4.5", {"reasoning_effort": "max"}, 16384, None),
    ],
)
def test_a_thinking_budget_leaves_a_quarter_of_the_limit(model, fields, limit, budget):
    candidate = Candidate(backend="inspect", model=model, **fields)
    assert (candidate.max_tokens, candidate.thinking_budget) == (limit, budget)


def test_a_limit_without_room_for_the_least_budget_is_refused():
    fields = {"backend": "inspect", "model": "anthropic/claude-haiku-4-5", "reasoning_effort": "low"}
    with pytest.raises(benchvalid.InputError, match="raise that to 1366"):
        Candidate.checked(fields | {"max_tokens": 1365})
