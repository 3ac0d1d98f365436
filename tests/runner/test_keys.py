"""Which key goes to which server. These are dry runs and refusals, which make no connection."""

import json
from pathlib import Path

import pytest
from offline import offline  # noqa: F401

OPENAI = 'backend = "openai"\nmodel = "m"\n'
ELSEWHERE = "https://models.example/v1"


def inspect(model):
    return f'backend = "inspect"\nmodel = "{model}"\n'


def at(url, variable=None):
    return f'base_url = "{url}"\n' + (f'api_key_env = "{variable}"\n' if variable else "")


@pytest.fixture
def dry_run(cli, monkeypatch):
    for variable in ("OPENAI_API_KEY", "ANTHROPIC_API_KEY", "DEEPSEEK_API_KEY", "MINE"):
        monkeypatch.setenv(variable, "sk-not-a-real-key")

    def dry_run(fields, table="[[candidates]]", **environment):
        for variable, value in environment.items():
            monkeypatch.setenv(variable, value)
        Path("items.jsonl").write_text(json.dumps({"id": "1", "question": "2 + 2?", "target": "4"}))
        Path("e.toml").write_text(f'mode = "grid"\n[[tasks]]\nname = "t"\nitems = "items.jsonl"\n{table}\n{fields}')
        done = cli("run", "e.toml", "--dry-run", "--no-report")
        assert "sk-not" not in done.out + done.err
        return done

    return dry_run


@pytest.mark.parametrize(
    ("fields", "environment", "told"),
    [
        (OPENAI, {}, "api.openai.com, with the key in OPENAI_API_KEY"),
        (OPENAI + at("https://api.openai.com/v1"), {}, "api.openai.com, with the key in OPENAI_API_KEY"),
        (OPENAI + at("http://api.openai.com/v1"), {}, "api.openai.com, with no key"),
        (OPENAI + at("https://api.openai.com.example/v1"), {}, "api.openai.com.example, with no key"),
        (OPENAI + at(ELSEWHERE), {}, "models.example, with no key"),
        (OPENAI + at("http://localhost:8000/v1"), {}, "localhost:8000, with no key"),
        (OPENAI + at("http://gpu.example/v1"), {}, "gpu.example, with no key"),
        (OPENAI, {"OPENAI_BASE_URL": ELSEWHERE}, "models.example, with the key in OPENAI_API_KEY"),
        (OPENAI, {"OPENAI_BASE_URL": "https://me:sk-not-shown@models.example"}, "models.example, with the key in"),
        (OPENAI, {"OPENAI_BASE_URL": "http://gpu.example/v1"}, "gpu.example, with no key"),
        (OPENAI, {"INSPECT_EVAL_MODEL_BASE_URL": ELSEWHERE}, "models.example, with no key"),
        (
            OPENAI + at(f"{ELSEWHERE}/"),
            {"OPENAI_BASE_URL": ELSEWHERE},
            "models.example, with the key in OPENAI_API_KEY",
        ),
        (OPENAI + at(f"{ELSEWHERE}/tenant"), {"OPENAI_BASE_URL": ELSEWHERE}, "models.example, with no key"),
        (OPENAI + at(ELSEWHERE, "MINE"), {}, "models.example, with the key in MINE"),
        (OPENAI + at(ELSEWHERE, "ABSENT"), {}, "models.example, with the key in ABSENT, which is not set"),
        (OPENAI + at("http://[::1]:8000", "MINE"), {}, "[::1]:8000, with the key in MINE"),
        (OPENAI + 'api_key_env = "OPENAI_API_KEY"', {}, "api.openai.com, with the key in OPENAI_API_KEY"),
        (
            OPENAI + at("http://localhost", "MINE"),
            {"HTTP_PROXY": "http://proxy.example", "NO_PROXY": "localhost"},
            "localhost, with the key in MINE",
        ),
        (inspect("anthropic/m"), {}, "api.anthropic.com, with the key in ANTHROPIC_API_KEY"),
        (inspect("anthropic/m") + at(ELSEWHERE), {}, "models.example, with no key"),
        (inspect("anthropic/m") + at(ELSEWHERE), {"OPENAI_BASE_URL": ELSEWHERE}, "models.example, with no key"),
        (inspect("openai-api/OpenAI/m") + at(ELSEWHERE), {}, "models.example, with no key"),
        (
            inspect("openai-api/deepseek/m") + at("https://api.deepseek.com"),
            {},
            "api.deepseek.com, with the key in DEEPSEEK_API_KEY",
        ),
        (inspect("ollama/m"), {}, "localhost:11434, with no key"),
        (inspect("bedrock/m"), {}, "the usual host of bedrock, with your login to AWS"),
    ],
)
def test_a_dry_run_names_the_host_and_the_variable(dry_run, fields, environment, told):
    done = dry_run(fields, **environment)
    assert (done.status, f"m go to {told}" in done.out) == (0, True), done.out + done.err


def test_a_dry_run_names_the_judges_host_too(dry_run):
    assert "go to models.example, with no key" in dry_run(OPENAI + at(ELSEWHERE), "[scoring.judge]").out


@pytest.mark.parametrize(
    ("fields", "environment", "words"),
    [
        (OPENAI + at("http://gpu.example/v1", "MINE"), {}, "MINE would reach gpu.example unencrypted"),
        (OPENAI + at("http://127.0.0.1.example", "MINE"), {}, "unencrypted"),
        (OPENAI + at("HTTP://192.0.2.1", "MINE"), {}, "unencrypted"),
        (OPENAI + 'api_key_env = "MINE"', {"OPENAI_BASE_URL": "http://gpu.example"}, "unencrypted"),
        (OPENAI + at("http://localhost", "MINE"), {"HTTP_PROXY": "proxy.example:3128"}, "add localhost to NO_PROXY"),
        (OPENAI + at(ELSEWHERE, "OPENAI_API_KEY"), {}, "OPENAI_API_KEY goes only to OpenAI"),
        (inspect("anthropic/m") + 'api_key_env = "OPENAI_API_KEY"', {}, "OPENAI_API_KEY goes only to OpenAI"),
        (inspect("google/vertex/m") + at(ELSEWHERE), {}, "set GOOGLE_VERTEX_BASE_URL"),
        (inspect("google/m") + at(ELSEWHERE) + "arguments = {use_adc = true}", {}, "your login to Google Cloud"),
        (inspect("bedrock/m") + at(ELSEWHERE, "MINE"), {}, "your login to AWS"),
        (inspect("openai-api/openai/m") + f'arguments = {{service_base_url = "{ELSEWHERE}"}}', {}, "service_base_url"),
        (inspect("openai-api/own/m") + 'arguments = {service = "openai"}', {}, "could send a key elsewhere"),
        (inspect("google/vertex/m") + 'arguments = {location = "models.example/"}', {}, "could send a key elsewhere"),
        (OPENAI + at("localhost:8000"), {}, "is no URL"),
        (OPENAI + at("http://localhost:port"), {}, "is no URL"),
    ],
)
def test_a_key_that_would_go_astray_is_refused(dry_run, fields, environment, words):
    done = dry_run(fields, **environment)
    assert (done.status, words in done.err, "e.toml" in done.err) == (2, True, True), done.err
