"""Any model provider that Inspect knows. Inspect owns the protocols, and each `answer` is one request."""

import asyncio
import hashlib
import json
import os
import threading
import warnings
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from benchvalid.core.options.candidate import Candidate
from benchvalid.core.scores import STOPS
from benchvalid.errors import InputError, missing_extra
from benchvalid.runner.backends import Call, Former, Response, SettingDropped, TryAgain, wire
from benchvalid.runner.backends.access import route_to

try:
    from inspect_ai.model import ChatMessageSystem, ChatMessageUser, GenerateConfig, get_model
except ImportError as error:
    raise missing_extra("A hosted model", "inspect") from error

_NO_KEY = "unused"
"""A client insists on a key, and would look in the environment if it were given none."""
_ACCOUNT_HEADERS = ("OpenAI-Organization", "OpenAI-Project")
_VARIABLES_OF_HEADERS = ("OPENAI_CUSTOM_HEADERS", "ANTHROPIC_CUSTOM_HEADERS")
"""The clients add these to every request, and they often hold a gateway's key."""
_UNAUTHORIZED = 401


@dataclass
class _Exchange:
    """One request and its response, as far as they are known."""

    request: Mapping[str, Any] = field(default_factory=dict)
    body: Mapping[str, Any] = field(default_factory=dict)
    """Of a response that came as a success."""
    redirected_to: str | None = None


_exchange: ContextVar[_Exchange] = ContextVar("exchange")


class Model:
    batch_size = 1

    def __init__(self, candidate: Candidate, folder: Path) -> None:
        self._candidate, self._route = candidate, route_to(candidate)
        self.concurrency = candidate.concurrency or 8
        self._refused: set[str] = set()
        self.version, self.former = "", None
        if self._route.url and not candidate.base_url:
            # Another server may know another model by this name. The address itself may hold a key.
            self.version = hashlib.sha256(self._route.url.encode()).hexdigest()[:12]
            self.former = Former("") if candidate.backend == "inspect" else None

    def still_holds(self, call: Call, response: Response) -> bool:
        """An empty reply may be one that the server ended with an error, which version 1 did not note."""
        return bool(response.text.strip() or response.stop)

    def start(self) -> None:
        own, route, key = self._candidate, self._route, self._key()
        # Some releases of Inspect prefer a token in the environment to the key that they are given.
        hidden = {name: os.environ.pop(name) for name in route.provider.keys if key and name in os.environ}
        try:
            model = get_model(route.model, base_url=route.url, api_key=key, memoize=False, **own.arguments)
        except Exception as error:
            raise InputError(f"{own.name}: Inspect cannot use '{own.model}': {' '.join(str(error).split())}") from error
        finally:
            os.environ.update(hidden)
        # The client complains of content that is a list, which is read here all the same.
        warnings.filterwarnings("ignore", r"(?s)Pydantic serializer warnings.*field_name='content'")
        # The layer above this one retries on its own schedule, and files long errors away as attachments.
        self._api = model.api
        if route.model.startswith("google/"):
            self._api.model_client = partial(_google_client_without_redirects, self._api.model_client)
        # A loop in a thread of its own also works inside a notebook's.
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()

    def answer(self, calls: Sequence[Call]) -> list[Response]:
        (call,) = calls
        return [asyncio.run_coroutine_threadsafe(self._ask(call), self._loop).result()]

    def stop(self) -> None:
        asyncio.run_coroutine_threadsafe(self._close(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    async def _close(self) -> None:
        abandoned = asyncio.all_tasks() - {asyncio.current_task()}
        for task in abandoned:
            task.cancel()
        await asyncio.gather(*abandoned, return_exceptions=True)
        await self._api.aclose()

    def _key(self) -> str | None:
        """None leaves it to the provider's usual variable."""
        own, route = self._candidate, self._route
        if own.api_key_env:
            key = os.environ.get(own.api_key_env)
            if not key:
                raise InputError(f"{own.name}: the variable {own.api_key_env} is not set. Export the key in it.")
            return key
        if route.url and route.model.startswith("openai-api"):
            # A server of one's own often has no key.
            return os.environ[route.variable] if route.variable else _NO_KEY
        return None if route.is_own else _NO_KEY

    def _settings(self, call: Call) -> dict[str, Any]:
        own = self._candidate
        wanted: dict[str, Any] = {
            "temperature": own.temperature,
            "max_tokens": own.max_tokens,
            "reasoning_effort": own.reasoning_effort,
            "reasoning_tokens": own.thinking_budget,
            "seed": call.own_seed,
        }
        if "max_tokens" in self._refused:
            wanted["extra_body"] = {"max_completion_tokens": own.max_tokens}
        return {name: value for name, value in wanted.items() if value is not None and name not in self._refused}

    async def _ask(self, call: Call) -> Response:
        settings, exchange = self._settings(call), _Exchange()
        output = await self._generate(call, settings, exchange)
        if exchange.redirected_to:
            raise InputError(
                f"{self._candidate.name}: {self._route.host} redirects its calls to {exchange.redirected_to}, "
                "and they were not sent on. If you trust that server, give its address in base_url."
            )
        failure = wire.failure_in(exchange.body)
        if not failure and isinstance(output, Exception) and not wire.parts_in(exchange.body):
            failure = self._failure(output)
        if failure:
            return self._failed(failure, output, settings)
        response = _of_parts(exchange.body) if wire.parts_in(exchange.body) else _of_output(output, exchange.body)
        if response.error:
            return response
        return replace(
            response,
            stop=wire.stop_in(exchange.body) or response.stop,
            sent=wire.settings_in(exchange.request or settings),
            served=_served(exchange.body, output),
        )

    async def _generate(self, call: Call, settings: Mapping[str, Any], exchange: _Exchange) -> Any:
        """Inspect's output, or the exception in its place."""
        messages = [
            *([ChatMessageSystem(content=call.system)] if call.system else []),
            ChatMessageUser(content=call.prompt),
        ]
        self._prepare_client()
        _exchange.set(exchange)
        try:
            async with asyncio.timeout(self._candidate.timeout):
                output = await self._api.generate(messages, [], "none", GenerateConfig(**settings))
        except Exception as error:
            return error
        if isinstance(output, tuple):
            output, record = output
            exchange.request = record.request
            if not exchange.body and not record.error:
                exchange.body = record.response or {}
        return output

    def _prepare_client(self) -> None:
        """Done before each call, since some providers make their client late, or anew."""
        client: Any = getattr(self._api, "client", None)
        if hasattr(client, "max_retries") and "max_retries" not in self._candidate.arguments:
            client.max_retries = 0
        hooks = getattr(getattr(client, "_client", None), "event_hooks", None)
        if hooks and _note_response not in hooks["response"]:
            hooks["response"].append(_note_response)
            if not self._route.is_own:
                hooks["request"].append(_drop_account_headers)

    def _failure(self, error: Exception) -> wire.Failure:
        if isinstance(error, TimeoutError):
            return wire.Failure(f"no reply came in {self._candidate.timeout} seconds", may_pass=True)
        body = getattr(error, "body", None)
        message = wire.message_in(body) if body else f"{type(error).__name__}: {error}"
        status = getattr(error, "status_code", None) or getattr(error, "code", None)
        may_pass = bool(self._api.should_retry(error))
        return wire.Failure(message, status if isinstance(status, int) else None, may_pass, body)

    def _failed(self, failure: wire.Failure, output: Any, settings: Mapping[str, Any]) -> Response:
        """Raises where the call is worth another try, and where no other call could succeed."""
        name, route = self._candidate.name, self._route
        if failure.is_out_of_credit:
            raise InputError(
                f"{name}: {route.host} says that the account is out of credit ({failure.message}). "
                "Add credit and run again. The replies so far are stored."
            )
        if failure.status == _UNAUTHORIZED and route.why_no_key:
            raise InputError(f"{name}: {route.host} wants a key, and was sent none. {route.why_no_key}")
        reason = f"the server failed the call{f' with {failure.status}' if failure.status else ''}: {failure.message}"
        refused = wire.refused_settings(failure.message) & settings.keys()
        if refused:
            self._refused |= refused
            raise SettingDropped
        if failure.may_pass:
            headers = getattr(getattr(output, "response", None), "headers", None)
            raise TryAgain(reason, wire.seconds_to_wait(headers or {}))
        return Response(error=reason)


def _google_client_without_redirects(make: Callable[[Any], Any], options: Any = None) -> Any:
    """Google's client is made anew for each call, and would take its key wherever a redirect points."""
    if options is not None:
        # It uses aiohttp or httpx, and each has its own word for this.
        refusal = {"allow_redirects": False, "follow_redirects": False}
        options.async_client_args = (options.async_client_args or {}) | refusal
    return make(options)


async def _drop_account_headers(request: Any) -> None:
    lines = [line for variable in _VARIABLES_OF_HEADERS for line in os.environ.get(variable, "").splitlines()]
    for name in _ACCOUNT_HEADERS:
        request.headers.pop(name, None)
    for name, _, value in (line.partition(":") for line in lines):
        if request.headers.get(name.strip()) == value.strip():
            del request.headers[name.strip()]


async def _note_response(response: Any) -> None:
    """Sees a response before the client acts on it."""
    exchange, asked = _exchange.get(), response.request.url
    if response.has_redirect_location:
        target = asked.join(response.headers["location"])
        if (target.scheme, target.netloc) != (asked.scheme, asked.netloc):
            # The client would follow, and take along the prompt and any key that is not in Authorization.
            exchange.redirected_to = f"{target.scheme}://{target.netloc.decode()}"
            raise ConnectionRefusedError(exchange.redirected_to)
    exchange.body = {}
    if response.is_success and "json" in response.headers.get("content-type", ""):
        with suppress(ValueError, TypeError):
            exchange.body = dict(json.loads(await response.aread()))
            exchange.request = dict(json.loads(await response.request.aread()))


def _served(body: Mapping[str, Any], output: Any) -> str | None:
    """An output without usage is one that Inspect made of a server's error, and has the name that was asked for."""
    model = body.get("model") or (getattr(output, "usage", None) and output.model)
    return str(model) if model else None


def _of_parts(body: Mapping[str, Any]) -> Response:
    """Inspect takes a chat completion's content to be text, so a list is read here."""
    parts = wire.parts_in(body)
    reasoned = any(part.get("type") in ("thinking", "reasoning") for part in parts)
    return Response(wire.text_of(parts), tokens=(body.get("usage") or {}).get("total_tokens"), reasoned=reasoned)


def _of_output(output: Any, body: Mapping[str, Any]) -> Response:
    if not output.choices:
        return Response(error=str(output.error or "the server sent no reply"))
    if output.stop_reason == "model_length":
        # Inspect passes the server's complaint on as if the model had said it.
        return Response(error=f"the model's context is too short for this call: {output.error or output.completion}")
    if output.error and output.stop_reason not in STOPS:
        return Response(error=str(output.error))
    content = output.message.content
    parts = [] if isinstance(content, str) else content
    reasoned = (output.usage and output.usage.reasoning_tokens) or any(part.type == "reasoning" for part in parts)
    # Inspect also marks a chat completion whose `refusal` is empty, so that is left to `wire.stop_in`.
    is_refusal = "choices" not in body and any(getattr(part, "refusal", None) for part in parts)
    return Response(
        output.completion,
        "refused" if is_refusal else STOPS.get(output.stop_reason),
        output.usage and output.usage.total_tokens,
        reasoned=bool(reasoned),
    )
