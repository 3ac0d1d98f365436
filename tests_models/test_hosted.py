"""What goes to a server, and what is made of its answers. The server is on this machine, and its errors are real ones.

`make test-oldest` runs this file with the oldest inspect-ai and openai that the package declares.
"""

import json
import os
import re
import signal
import sqlite3
import subprocess
import sys
import threading
import time
from contextlib import closing, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib.metadata import requires
from pathlib import Path

import pytest
from offline import offline  # noqa: F401
from packaging.requirements import Requirement

import benchvalid
from benchvalid.cli import main
from benchvalid.runner import calling

OPENAI = 'backend = "openai"\nmodel = "org/m"'
CLAUDE = 'backend = "inspect"\nmodel = "anthropic/claude-sonnet-4-5"'
SECRET = "sk-not-a-real-key-0123456789"


def completion(text="4", finish="stop", model="m", **message):
    choice = {"index": 0, "finish_reason": finish, "message": {"role": "assistant", "content": text, **message}}
    return 200, {"id": "1", "object": "chat.completion", "created": 0, "model": model, "choices": [choice]}


def error(status, message, headers=None, **fields):
    return status, {"error": {"message": message, "type": "invalid_request_error", **fields}}, headers or {}


def claude(request, stop="end_turn"):
    """Anthropic's reply, as a stream of events if that was asked for."""
    usage, text = {"input_tokens": 9, "output_tokens": 1}, {"type": "text", "text": "4"}
    message = {"id": "1", "type": "message", "role": "assistant", "model": request["model"], "usage": usage}
    if not request.get("stream"):
        return 200, message | {"content": [text], "stop_reason": stop}
    events = [
        {"type": "message_start", "message": message | {"content": []}},
        {"type": "content_block_start", "index": 0, "content_block": text},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": usage},
        {"type": "message_stop"},
    ]
    stream = "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)
    return 200, stream, {"Content-Type": "text/event-stream"}


def either(request):
    return claude(request) if request["model"].startswith("claude") else completion()


def in_turn(*answers):
    """The last answer is given from then on."""
    waiting = list(answers)
    return lambda _: waiting.pop(0) if len(waiting) > 1 else waiting[0]


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(request)
        self.server.headers.append(str(self.headers))
        status, body, *more = self.server.answer(request)
        with suppress(ConnectionError):
            self.send_response(status)
            for name, value in {"Content-Type": "application/json", **dict(*more)}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write((body if isinstance(body, str) else json.dumps(body)).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def serve():
    """Start a server that answers by its function `answer`, and notes each request and its headers."""
    servers = []

    def serve():
        servers.append(server := ThreadingHTTPServer(("127.0.0.1", 0), Handler))
        server.url = f"http://127.0.0.1:{server.server_port}/v1"
        server.answer, server.requests, server.headers = either, [], []
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        return server

    yield serve
    for server in servers:
        server.shutdown()


@pytest.fixture
def server(serve):
    return serve()


def write_experiment(candidate, items=1):
    lines = [json.dumps({"id": str(item), "question": f"{item} + {4 - item}?", "target": "4"}) for item in range(items)]
    Path("items.jsonl").write_text("\n".join(lines))
    Path("e.toml").write_text(
        f'mode = "grid"\n[[tasks]]\nname = "t"\nitems = "items.jsonl"\n[[candidates]]\n{candidate}'
    )
    return "e.toml"


@pytest.fixture
def run(server, monkeypatch):
    """Run some items against the server. It gives the result and the new requests."""
    monkeypatch.setattr(calling, "_FIRST_PAUSE_SECONDS", 0.001)

    def run(answer, fields="", model=OPENAI, items=1, **options):
        server.answer, server.requests = answer, []
        path = write_experiment(f'{model}\nbase_url = "{server.url}"\n{fields}', items)
        return benchvalid.run(path, **options), server.requests

    return run


def stored(table="replies"):
    with closing(sqlite3.connect("benchvalid-out/run/replies.sqlite")) as store:
        return [reply for (reply,) in store.execute(f"SELECT reply FROM {table}")]


def codes(result):
    return {finding.code for finding in result.findings}


def outcome(result):
    return result.tables["scores"]["outcome"].item()


def decoding(result):
    return result.tables["manifest"].filter(field="decoding")["value"].item()


@pytest.mark.parametrize(
    "failure",
    [
        (400, {"error": {"code": "context_length_exceeded", "message": "Too many tokens: 4"}}),
        (400, {"error": {"message": "The maximum context length is 4"}}),
        completion("4", "error"),
        (500, {"error": {"message": "down"}}),
    ],
)
def test_a_failure_takes_one_request_and_is_not_stored(run, failure):
    result, requests = run(lambda _: failure, "retries = 0")
    assert (outcome(result), len(requests)) == ("errored", 1)
    assert outcome(run(lambda _: completion())[0]) == "correct"


def test_the_seed_and_the_effort_are_sent_and_recorded(run):
    result, (request,) = run(lambda _: completion(), 'reasoning_effort = "low"')
    assert (request["model"], request["reasoning_effort"], type(request["seed"])) == ("org/m", "low", int)
    assert decoding(result) == "temperature=1, max_tokens=16384, reasoning_effort=low"
    assert result.tables["manifest"].filter(field="seed").height == 1


def test_a_temperature_that_inspect_withholds_is_not_recorded(run):
    model = 'backend = "inspect"\nmodel = "openai/o3"\narguments = {responses_api = false}'
    result, requests = run(lambda _: completion(), "temperature = 0", model)
    assert "temperature" not in requests[-1]
    assert decoding(result) == decoding(run(either, "temperature = 0", model)[0]) == "max_tokens=512"


def test_a_server_that_takes_no_seed_is_asked_without(run):
    refusal = (400, {"error": {"message": "Unknown name 'seed'"}})
    result, _ = run(lambda request: refusal if "seed" in request else completion())
    assert (outcome(result), result.tables["manifest"].filter(field="seed").height) == ("correct", 0)


def test_a_reasoning_model_gets_room_to_answer(run):
    cut = completion("", "length", reasoning_content="Let me see")
    result, _ = run(lambda request: cut if request["max_tokens"] == 512 else completion())
    assert (outcome(result), decoding(result)) == ("correct", "temperature=1, max_tokens=16384")
    assert outcome(benchvalid.score("benchvalid-out/run/replies.sqlite", scorer="exact")) == "correct"


def test_our_bound_on_openai_is_no_lower_than_inspects():
    needed = next(each for each in map(Requirement, requires("inspect-ai")) if each.name == "openai")
    ours = re.search(r'"openai>=([\d.]+)"', (Path(__file__).parents[1] / "pyproject.toml").read_text())[1]
    assert ours in needed.specifier


@pytest.mark.parametrize(
    ("model", "variable"),
    [
        (OPENAI, "OPENAI_API_KEY"),
        ('backend = "inspect"\nmodel = "openai/gpt-4o"', "OPENAI_API_KEY"),
        ('backend = "inspect"\nmodel = "openai-api/openai/m"', "OPENAI_API_KEY"),
        ('backend = "inspect"\nmodel = "openai-api/other/m"', "OTHER_API_KEY"),
        ('backend = "inspect"\nmodel = "openai/azure/m"', "AZURE_OPENAI_API_KEY"),
        ('backend = "inspect"\nmodel = "openrouter/org/m"', "OPENROUTER_API_KEY"),
        ('backend = "inspect"\nmodel = "together/org/m"', "TOGETHER_API_KEY"),
        (CLAUDE, "ANTHROPIC_API_KEY"),
        (CLAUDE, "ANTHROPIC_AUTH_TOKEN"),
        (OPENAI, "OPENAI_ORG_ID"),
    ],
)
def test_a_server_that_a_file_names_gets_no_usual_key(run, server, model, variable, monkeypatch):
    monkeypatch.setenv(variable, SECRET)
    for name in ("OPENAI_CUSTOM_HEADERS", "ANTHROPIC_CUSTOM_HEADERS"):
        monkeypatch.setenv(name, f"Gateway-Key: {SECRET}")
    assert outcome(run(either, model=model)[0]) == "correct"
    assert SECRET not in "".join(server.headers)


@pytest.mark.parametrize(("model", "stem"), [(OPENAI, "OPENAI"), (CLAUDE, "ANTHROPIC")])
def test_the_users_own_address_gets_the_usual_key(server, model, stem, monkeypatch, capsys):
    monkeypatch.setenv(f"{stem}_API_KEY", SECRET)
    monkeypatch.setenv(f"{stem}_BASE_URL", server.url)
    told = []
    server.answer = lambda request: told.append(capsys.readouterr().err) or either(request)
    benchvalid.run(write_experiment(model))
    assert SECRET in server.headers[0]
    assert f"go to 127.0.0.1:{server.server_port}, with the key in {stem}_API_KEY." in told[0]


@pytest.mark.parametrize("model", [OPENAI, CLAUDE])
def test_a_named_variable_is_the_only_key_sent(run, server, model, monkeypatch):
    monkeypatch.setenv("MINE", "the-named-key")
    for variable in ("OPENAI_API_KEY", "ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"):
        monkeypatch.setenv(variable, SECRET)
    run(either, 'api_key_env = "MINE"', model)
    assert ("the-named-key" in server.headers[0], SECRET in server.headers[0]) == (True, False)


def test_a_judge_is_held_to_the_same_rule(server, monkeypatch, capsys):
    monkeypatch.setenv("OPENAI_API_KEY", SECRET)
    server.answer = lambda _: completion("Verdict: correct")
    Path("replies.csv").write_text("model,benchmark,item,reply,target\nm,b,1,four,4\n")
    judge = {"backend": "openai", "model": "j", "base_url": server.url}
    assert outcome(benchvalid.score("replies.csv", scorer="judge", judge=judge)) == "correct"
    assert SECRET not in server.headers[0]
    assert f"Calls for j go to 127.0.0.1:{server.server_port}, with no key." in capsys.readouterr().err


def test_a_server_that_wanted_the_withheld_key_stops_the_run_with_the_remedy(run, server):
    with pytest.raises(benchvalid.InputError, match=r"wants a key.*api_key_env"):
        run(in_turn(error(401, "Incorrect API key provided: unused.")), "concurrency = 1", items=5)
    assert len(server.requests) == 1


@pytest.mark.parametrize("model", [OPENAI, CLAUDE])
def test_a_redirect_is_followed_only_within_one_server(run, serve, model, monkeypatch):
    monkeypatch.setenv("MINE", SECRET)
    other = serve()
    with pytest.raises(benchvalid.InputError, match=f"redirects its calls to http://127.0.0.1:{other.server_port}"):
        run(in_turn((307, "", {"Location": other.url})), 'api_key_env = "MINE"', model)
    assert other.requests == []
    moves = [(307, "", {"Location": "/v2/"})]
    assert outcome(run(lambda request: moves.pop() if moves else either(request), model=model)[0]) == "correct"


def test_googles_key_follows_no_redirect(run, serve, monkeypatch):
    pytest.importorskip("google.genai")
    monkeypatch.setenv("MINE", SECRET)
    other, model = serve(), 'backend = "inspect"\nmodel = "google/gemini-2.5-flash"'
    result, requests = run(in_turn((307, "", {"Location": other.url})), 'api_key_env = "MINE"', model)
    assert (outcome(result), len(requests), other.requests) == ("errored", 1, [])
    choice = {"content": {"role": "model", "parts": [{"text": "4"}]}, "finishReason": "STOP"}
    assert outcome(run(in_turn((200, {"candidates": [choice]})), model=model)[0]) == "correct"


@pytest.mark.parametrize(
    "message",
    [
        "Unsupported value: 'temperature' does not support 0 with this model. Only the default (1) value is supported.",
        "`temperature` is deprecated for this model.",
        "invalid temperature: only 1 is allowed for this model",
    ],
)
def test_a_server_that_takes_no_temperature_is_asked_without(run, message):
    refusal = error(400, message, param="temperature", code="unsupported_value")
    answer = lambda request: refusal if "temperature" in request else completion()  # noqa: E731
    result, requests = run(answer, "retries = 0\nconcurrency = 1", items=3)
    assert (result.tables["scores"]["score"].to_list(), len(requests)) == ([1, 1, 1], 4)
    assert (decoding(result), "temperature-not-sent" in codes(result)) == ("max_tokens=512", True)


def test_a_temperature_that_only_the_later_calls_lost_is_not_recorded(run):
    answers = in_turn(completion(), error(400, "`temperature` is deprecated for this model."), completion())
    result, _ = run(answers, "concurrency = 1", items=3)
    assert (decoding(result), "temperature-not-sent" in codes(result)) == ("max_tokens=512", True)


def test_a_long_error_is_shown_in_the_servers_words(run):
    message = "The model `org/m` does not exist or you do not have access to it. " + "See the list of models. " * 3
    result, _ = run(in_turn(error(400, message)))
    assert message.strip() in (result.save("out", report=False) / "replies.jsonl").read_text()


def test_a_server_that_wants_max_completion_tokens_gets_the_same_limit(run):
    message = (
        "Unsupported parameter: 'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead."
    )
    refusal = error(400, message, param="max_tokens", code="unsupported_parameter")
    result, requests = run(lambda request: refusal if "max_tokens" in request else completion(), "max_tokens = 77")
    assert (outcome(result), requests[-1]["max_completion_tokens"]) == ("correct", 77)
    assert decoding(result) == "temperature=1, max_tokens=77"


RATE_LIMIT = (
    "Rate limit reached for gpt-4o in organization org-abc on tokens per min (TPM): Limit 30000, Used 29937, "
    "Requested 385. Please try again in 644ms."
)
NO_QUOTA = (
    "You exceeded your current quota, please check your plan and billing details. For more information on this "
    "error, read the docs."
)


@pytest.mark.parametrize("model", [OPENAI, CLAUDE])
def test_retry_after_holds_back_the_next_call_too(run, model):
    arrivals = []

    def answer(request):
        arrivals.append(time.monotonic())
        return error(429, RATE_LIMIT, {"Retry-After": "0.5"}) if len(arrivals) == 1 else either(request)

    result, _ = run(answer, "retries = 0\nconcurrency = 1", model, items=2)
    assert sorted(result.tables["scores"]["outcome"]) == ["correct", "errored"]
    assert arrivals[1] - arrivals[0] >= 0.5


def test_retry_after_takes_the_place_of_our_own_pause(run, monkeypatch):
    monkeypatch.setattr(calling.Caller, "_backoff", lambda *_: pytest.fail("It chose its own pause."))
    result, requests = run(in_turn(error(429, RATE_LIMIT, {"Retry-After": "0"}), completion()))
    assert (outcome(result), len(requests)) == ("correct", 2)


def test_a_pause_of_hours_stops_the_run(run):
    with pytest.raises(benchvalid.InputError, match="a pause of 120 minutes"):
        run(in_turn(error(429, RATE_LIMIT, {"Retry-After": "7200"})))


@pytest.mark.parametrize(
    ("model", "empty"),
    [
        (OPENAI, error(429, NO_QUOTA, type="insufficient_quota", code="insufficient_quota")),
        (OPENAI, error(402, "Insufficient Balance")),
        (OPENAI, error(200, NO_QUOTA, code="insufficient_quota")),
        (
            CLAUDE,
            error(400, "Your credit balance is too low to access the Anthropic API. Please go to Plans & Billing."),
        ),
    ],
)
def test_an_empty_account_stops_the_run_at_once_and_keeps_the_replies(run, server, model, empty):
    with pytest.raises(benchvalid.InputError, match="out of credit"):
        run(lambda request: empty if server.requests[1:] else either(request), "concurrency = 1", model, items=9)
    assert (len(server.requests), stored()) == (2, ["4"])


def test_a_rate_limit_that_speaks_of_quota_is_only_a_rate_limit(run):
    result, _ = run(in_turn(error(429, NO_QUOTA, code="RESOURCE_EXHAUSTED"), completion()))
    assert outcome(result) == "correct"


@pytest.mark.parametrize(
    ("failure", "words", "tries"),
    [
        (
            error(200, "Provider returned error", code=429, metadata={"raw": "m is rate-limited upstream"}),
            "upstream",
            3,
        ),
        (error(200, "Input was flagged by the moderation of the provider", code=403), "flagged", 1),
        ((200, {"error": "Unexpected endpoint or method. Returning 200 anyway"}), "Unexpected endpoint", 3),
        ((200, completion()[1] | {"error": {"message": "Upstream timed out", "code": 504}}), "timed out", 3),
        ((200, completion()[1] | {"choices": []}), "no reply", 3),
        (completion("4", "insufficient_system_resource"), "insufficient_system_resource", 3),
        (completion("4", "a_reason_from_next_year"), "a_reason_from_next_year", 1),
    ],
)
def test_a_failure_inside_a_success_is_named_and_not_stored(run, failure, words, tries):
    result, requests = run(in_turn(failure), "retries = 2")
    assert (outcome(result), len(requests), stored()) == ("errored", tries, [])
    assert words in (result.save("out", report=False) / "replies.jsonl").read_text()


@pytest.mark.parametrize(("stop", "expected"), [("end_turn", "correct"), ("a_reason_from_next_year", "errored")])
def test_anthropics_stop_reason_is_read_too(run, stop, expected):
    assert outcome(run(lambda request: claude(request, stop), model=CLAUDE)[0]) == expected


THINKING = {"type": "thinking", "thinking": [{"type": "text", "text": "Is it 5? No."}]}
REFUSAL = "Dabei kann ich leider nicht helfen."


@pytest.mark.parametrize(
    ("answer", "expected", "text"),
    [
        (completion([{"type": "text", "text": "4"}]), "correct", "4"),
        (
            completion([THINKING, {"type": "text", "text": "Answer: "}, {"type": "text", "text": "4"}]),
            "correct",
            "Answer: 4",
        ),
        (completion([THINKING], "length"), "truncated", ""),
        (completion([{"type": "refusal", "refusal": REFUSAL}]), "refused", REFUSAL),
        (completion(None, refusal=REFUSAL), "refused", REFUSAL),
        (completion("5", refusal=""), "wrong", "5"),
        (completion("", "sensitive"), "refused", ""),
        (completion("4", "eos_token"), "correct", "4"),
        (completion("4", None), "correct", "4"),
    ],
)
def test_each_shape_of_reply_is_read(run, answer, expected, text):
    result, _ = run(in_turn(answer), "max_tokens = 99")
    assert (outcome(result), stored()) == (expected, [text])


@pytest.mark.parametrize("name", ["3-7-sonnet-latest", "opus-4-1", "sonnet-4-20250514", "haiku-4-5", "opus-4-6"])
@pytest.mark.parametrize("fields", ['"high"', '"max"', '"medium"\nmax_tokens = 2000'])
def test_anthropics_thinking_leaves_room_for_the_answer(run, name, fields):
    model = f'backend = "inspect"\nmodel = "anthropic/claude-{name}"'
    result, (request,) = run(claude, f"reasoning_effort = {fields}", model)
    assert outcome(result) == "correct"
    if name == "opus-4-6":
        assert request["thinking"]["type"] == "adaptive"
    else:
        assert 1024 <= request["thinking"]["budget_tokens"] <= 0.75 * request["max_tokens"] <= 0.75 * 32000


def test_a_call_that_takes_too_long_is_tried_again(run, server):
    released = threading.Event()
    result, requests = run(lambda _: (server.requests[1:] or released.wait(60)) and completion(), "timeout = 2")
    released.set()
    assert (outcome(result), len(requests) > 1) == ("correct", True)


def test_one_call_shows_whether_the_server_has_the_same_model(run, capsys):
    run(in_turn(completion(model="m-may")), items=3)
    same, requests = run(in_turn(completion("5", model="m-may")), items=3)
    assert (same.tables["scores"]["score"].to_list(), len(requests)) == ([1, 1, 1], 1)
    assert "org/m: reused 3 of 3 replies, from 2" in capsys.readouterr().err
    changed, requests = run(in_turn(completion("5", model="m-june")), items=3)
    assert (changed.tables["scores"]["score"].to_list(), len(requests)) == ([0, 0, 0], 3)
    assert "has changed from 'm-may' to 'm-june'" in capsys.readouterr().err
    assert (stored(), stored("earlier_replies")) == (["5"] * 3, ["4"] * 3)


def test_the_terminal_says_when_the_model_could_not_be_checked(run, server, capsys):
    run(either, "retries = 0")
    server.answer = in_turn(error(503, "The server is overloaded."))
    assert main(["run", "e.toml", "--no-report"]) == 0
    shown = capsys.readouterr().out
    assert "reused 1 of 1 reply" in shown
    assert "its server did not confirm the model" in shown


def test_a_prompt_that_a_filter_blocks_is_no_other_model(run, server):
    blocked = error(400, "The response was filtered due to the prompt triggering a policy.", code="content_filter")
    answer = lambda request: blocked if "0 + 4" in str(request) else completion(model="m-may")  # noqa: E731
    first, _ = run(answer, items=2)
    second, requests = run(answer, items=2)
    assert (sorted(second.tables["scores"]["outcome"]), len(requests)) == (["correct", "refused"], 1)
    assert {"models-mixed", "model-unchecked"}.isdisjoint(codes(first) | codes(second))


@pytest.mark.skipif(os.name != "posix", reason="it sends a signal")
@pytest.mark.parametrize(("presses", "kept"), [(1, ["4", "4"]), (2, [])])
def test_ctrl_c_says_what_it_waits_for_and_starts_no_new_call(server, presses, kept):
    arrived, released = threading.Semaphore(0), threading.Event()
    answers = in_turn(error(500, "The server had an error.", {"Retry-After": "0"}), completion())

    def answer(request):
        arrived.release()
        released.wait(60)
        return answers(request)

    server.answer = answer
    path = write_experiment(f'{OPENAI}\nbase_url = "{server.url}"\nconcurrency = 3', items=9)
    command = [sys.executable, "-m", "benchvalid", "run", path]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            assert all(arrived.acquire(timeout=120) for _ in range(3))
            process.send_signal(signal.SIGINT)
            said = next(line for line in process.stdout if "Stopping" in line)
            released.set() if presses == 1 else process.send_signal(signal.SIGINT)
            _, complaint = process.communicate(timeout=60)
        finally:
            released.set()
            process.kill()
    assert "Waiting for 3 calls to org/m" in said
    assert (process.returncode, complaint.strip()) == (130, "Error: Interrupted.")
    assert (len(server.requests), stored()) == (3, kept)
