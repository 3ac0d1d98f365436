"""Where a hosted model's calls go, and which key may go with them.

An experiment file may come from anyone, so an address in it earns no key. A provider's usual key goes only to that
provider, or to the address that the user's own environment gives for it.
"""

import ipaddress
import os
import urllib.request
from collections.abc import Iterable
from dataclasses import dataclass, replace
from urllib.parse import SplitResult, urlsplit

from benchvalid.core.options.candidate import Candidate
from benchvalid.errors import InputError

_ADDRESS_OF_ANY_PROVIDER = "INSPECT_EVAL_MODEL_BASE_URL"
_IN_THIS_PROCESS = ("hf", "mockllm", "nnterp", "none", "transformer_lens")


@dataclass(frozen=True)
class Provider:
    host: str = ""
    """Blank where there is no one host."""
    keys: tuple[str, ...] = ()
    """The variables that Inspect looks in for the key, if that is not NAME_API_KEY alone."""
    addresses: tuple[str, ...] = ()
    """Those for the address, if that is not NAME_BASE_URL alone."""
    login: str = ""
    """The cloud whose login signs each call, whatever key is given."""


_PROVIDERS = {
    "anthropic": Provider("api.anthropic.com", ("ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_API_KEY")),
    "anthropic/azure": Provider(
        keys=("AZUREAI_ANTHROPIC_API_KEY", "AZURE_ANTHROPIC_API_KEY"),
        addresses=("AZUREAI_ANTHROPIC_BASE_URL", "AZURE_ANTHROPIC_BASE_URL"),
    ),
    "anthropic/bedrock": Provider(addresses=("ANTHROPIC_BEDROCK_BASE_URL", "BEDROCK_ANTHROPIC_BASE_URL"), login="AWS"),
    "anthropic/vertex": Provider(
        addresses=("ANTHROPIC_VERTEX_BASE_URL", "VERTEX_ANTHROPIC_BASE_URL"), login="Google Cloud"
    ),
    "azureai": Provider(
        keys=("AZURE_API_KEY", "AZUREAI_API_KEY"),
        addresses=("AZURE_ENDPOINT_URL", "AZUREAI_ENDPOINT_URL", "AZUREAI_BASE_URL"),
    ),
    "bedrock": Provider(login="AWS"),
    "cloudflare": Provider("api.cloudflare.com", ("CLOUDFLARE_API_KEY", "CLOUDFLARE_API_TOKEN")),
    "deepseek": Provider("api.deepseek.com"),
    "fireworks": Provider("api.fireworks.ai"),
    "google": Provider(
        "generativelanguage.googleapis.com",
        ("GOOGLE_API_KEY", "GEMINI_API_KEY"),
        ("GOOGLE_BASE_URL", "GOOGLE_GEMINI_BASE_URL"),
    ),
    "google/vertex": Provider(addresses=("GOOGLE_VERTEX_BASE_URL", "VERTEX_BASE_URL"), login="Google Cloud"),
    "grok": Provider("api.x.ai", ("XAI_API_KEY", "GROK_API_KEY"), ("XAI_BASE_URL", "GROK_BASE_URL")),
    "groq": Provider("api.groq.com"),
    "hf-inference-providers": Provider("router.huggingface.co", ("HF_TOKEN",)),
    "litellm-proxy": Provider(
        keys=("LITELLM_PROXY_API_KEY", "LITELLM_API_KEY"),
        addresses=("LITELLM_PROXY_BASE_URL", "LITELLM_PROXY_API_BASE", "LITELLM_BASE_URL"),
    ),
    "llama-cpp-python": Provider("localhost:8000"),
    "meta": Provider("api.meta.ai", ("META_API_KEY", "MODEL_API_KEY")),
    "mistral": Provider("api.mistral.ai"),
    "mistral/azure": Provider(
        keys=("AZUREAI_MISTRAL_API_KEY", "AZURE_MISTRAL_API_KEY"),
        addresses=("AZUREAI_MISTRAL_BASE_URL", "AZURE_MISTRAL_BASE_URL"),
    ),
    "moonshot": Provider("api.moonshot.ai"),
    "ollama": Provider("localhost:11434"),
    "openai": Provider("api.openai.com"),
    "openai/azure": Provider(
        keys=("AZUREAI_OPENAI_API_KEY", "AZURE_OPENAI_API_KEY"),
        addresses=("AZUREAI_OPENAI_BASE_URL", "AZURE_OPENAI_BASE_URL", "AZURE_OPENAI_ENDPOINT"),
    ),
    "openai/bedrock": Provider(addresses=("BEDROCK_OPENAI_BASE_URL", "AWS_BEDROCK_BASE_URL"), login="AWS"),
    "openrouter": Provider("openrouter.ai"),
    "perplexity": Provider("api.perplexity.ai"),
    "sagemaker": Provider(login="AWS"),
    "sambanova": Provider("api.sambanova.ai"),
    "sglang": Provider("localhost"),
    "together": Provider("api.together.xyz"),
    "vllm": Provider("localhost"),
}
"""By the start of an Inspect model's name."""


@dataclass(frozen=True)
class Route:
    """The way to one hosted model."""

    model: str
    """Inspect's name for it."""
    host: str
    provider: Provider
    url: str | None = None
    """None leaves the address to the provider."""
    variable: str | None = None
    """The variable whose key is sent."""
    is_own: bool = True
    """Whether the provider's usual credentials may go there."""
    why_no_key: str = ""
    """How to get a key to this server, for one that is denied the usual key."""

    def in_words(self) -> str:
        if self.variable:
            unset = "" if os.environ.get(self.variable) else ", which is not set"
            return f"{self.host}, with the key in {self.variable}{unset}"
        if self.provider.login:
            return f"{self.host}, with your login to {self.provider.login}"
        return f"{self.host}, with no key"


def route_to(candidate: Candidate) -> Route:
    """It reads only the environment, so a dry run can tell and refuse what a run would."""
    name = _provider_name(candidate)
    if name in _IN_THIS_PROCESS:
        return Route(candidate.model, "a model in this process", Provider())
    provider = _provider_named(name)
    if candidate.arguments.get("use_adc"):
        provider = replace(provider, login="Google Cloud")
    url = candidate.base_url or _own_url(provider) or os.environ.get(_ADDRESS_OF_ANY_PROVIDER)
    route = Route(_inspect_name(candidate, url), provider.host or f"the usual host of {name}", provider)
    if url:
        route = _at_address(route, url, candidate)
    if candidate.api_key_env:
        _check_named_key(candidate, route)
        return replace(route, variable=candidate.api_key_env, why_no_key="")
    return replace(route, variable=_first_set(provider.keys)) if route.is_own and not provider.login else route


def _at_address(route: Route, url: str, candidate: Candidate) -> Route:
    address, provider = _parsed(url, candidate), route.provider
    route = replace(route, url=url, host=address.netloc.rpartition("@")[2])
    exposure = _exposure(address)
    if not exposure and _is_home(url, provider):
        return route
    secret = f"your login to {provider.login}" if provider.login else candidate.api_key_env
    if exposure and secret:
        raise InputError(f"{candidate.name}: {secret} would reach {route.host} unencrypted. {exposure}")
    claim_it = f"set {provider.addresses[0]} to its address"
    if provider.login:
        raise InputError(
            f"{candidate.name}: your login to {provider.login} would go to {route.host}. "
            f"If that server is yours, {claim_it}."
        )
    return replace(
        route, is_own=False, why_no_key=exposure or f"Name its key's variable in api_key_env, or {claim_it}."
    )


def _check_named_key(candidate: Candidate, route: Route) -> None:
    openai = _provider_named("openai")
    is_openai = _is_home(route.url, openai) if route.url else route.provider == openai
    if candidate.api_key_env in openai.keys and not is_openai:
        raise InputError(
            f"{candidate.name}: {candidate.api_key_env} goes only to OpenAI or to your own OPENAI_BASE_URL, "
            f"and not to {route.host}. Keep that server's key in another variable, and name it in api_key_env."
        )


def _provider_name(candidate: Candidate) -> str:
    if candidate.backend == "openai":
        has_address = candidate.base_url or os.environ.get("OPENAI_BASE_URL")
        first, second = "openai", "" if has_address else candidate.model.partition("/")[0]
    else:
        first, second, *_ = [*candidate.model.split("/"), ""]
    first = first.removesuffix("-completions")
    if first == "openai-api":
        return second.lower()
    return f"{first}/{second}" if f"{first}/{second}" in _PROVIDERS else first


def _provider_named(name: str) -> Provider:
    known, stem = _PROVIDERS.get(name, Provider()), name.upper().replace("-", "_")
    keys, addresses = known.keys or (f"{stem}_API_KEY",), known.addresses or (f"{stem}_BASE_URL",)
    return replace(known, keys=keys, addresses=addresses)


def _inspect_name(candidate: Candidate, url: str | None) -> str:
    if candidate.backend != "openai":
        return candidate.model
    is_compatible_server = url and _provider_name(candidate) == "openai"
    return f"{'openai-api/openai' if is_compatible_server else 'openai'}/{candidate.model}"


def _first_set(variables: Iterable[str]) -> str | None:
    return next((variable for variable in variables if os.environ.get(variable)), None)


def _own_url(provider: Provider) -> str | None:
    variable = _first_set(provider.addresses)
    return os.environ[variable] if variable else None


def _parsed(url: str, candidate: Candidate) -> SplitResult:
    # Grok's address is a bare host, which its client reaches over TLS.
    is_bare = candidate.model.startswith("grok/") and "://" not in url
    try:
        address = urlsplit(f"https://{url}" if is_bare else url)
        if address.scheme in ("http", "https") and address.hostname and address.port != 0:
            return address
    except ValueError:
        pass
    # The address is not repeated, since one from the environment may hold a password.
    raise InputError(f"{candidate.name}: its server's address is no URL. Write it as https://HOST/PATH.")


def _is_home(url: str, provider: Provider) -> bool:
    """The user's own address must match whole, since a gateway tells its tenants apart by the path."""
    if url.rstrip("/") == (_own_url(provider) or "").rstrip("/"):
        return True
    address = urlsplit(url)
    return address.scheme == "https" and address.netloc.lower().removesuffix(":443") == provider.host


def _exposure(address: SplitResult) -> str | None:
    """What to change, if a key for this address would cross a network as plain text."""
    if address.scheme == "https":
        return None
    if not _is_loopback(address.hostname):
        return "Use https, or a tunnel to localhost."
    proxies = urllib.request.getproxies()
    proxy = proxies.get("http") or proxies.get("all")
    if not proxy or urllib.request.proxy_bypass(address.netloc):
        return None
    if _is_loopback(urlsplit(proxy if "://" in proxy else f"//{proxy}").hostname):
        return None
    return f"Calls to it pass through your HTTP proxy, so add {address.hostname} to NO_PROXY."


def _is_loopback(host: str | None) -> bool:
    try:
        return ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return host == "localhost"
