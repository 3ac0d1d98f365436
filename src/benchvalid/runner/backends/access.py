"""Where a hosted model's calls go, and which key may go with them.

An experiment file may come from anyone, so an address in it earns no key. A provider's usual key goes only to that
provider, or to the address that the user's own environment gives for it.
"""

import ipaddress
import os
import urllib.request
from collections.abc import Iterable
from dataclasses import dataclass
from urllib.parse import SplitResult, urlsplit

from benchvalid.core.options.candidate import Candidate
from benchvalid.errors import InputError

_OPENAI_KEY = "OPENAI_API_KEY"
_ADDRESS_OF_ANY_PROVIDER = "INSPECT_EVAL_MODEL_BASE_URL"
_IN_THIS_PROCESS = ("hf", "mockllm", "nnterp", "none", "transformer_lens")


@dataclass(frozen=True)
class _Provider:
    host: str = ""
    """Blank where there is no one host."""
    keys: tuple[str, ...] = ()
    """The variables that Inspect looks in for the key, if that is not NAME_API_KEY alone."""
    addresses: tuple[str, ...] = ()
    """Those for the address, if that is not NAME_BASE_URL alone."""
    login: str = ""
    """The cloud whose login signs each call, whatever key is given."""


_PROVIDERS = {
    "anthropic": _Provider("api.anthropic.com", ("ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_API_KEY")),
    "anthropic/azure": _Provider(
        keys=("AZUREAI_ANTHROPIC_API_KEY", "AZURE_ANTHROPIC_API_KEY"),
        addresses=("AZUREAI_ANTHROPIC_BASE_URL", "AZURE_ANTHROPIC_BASE_URL"),
    ),
    "anthropic/bedrock": _Provider(addresses=("ANTHROPIC_BEDROCK_BASE_URL", "BEDROCK_ANTHROPIC_BASE_URL"), login="AWS"),
    "anthropic/vertex": _Provider(
        addresses=("ANTHROPIC_VERTEX_BASE_URL", "VERTEX_ANTHROPIC_BASE_URL"), login="Google Cloud"
    ),
    "azureai": _Provider(
        keys=("AZURE_API_KEY", "AZUREAI_API_KEY"),
        addresses=("AZURE_ENDPOINT_URL", "AZUREAI_ENDPOINT_URL", "AZUREAI_BASE_URL"),
    ),
    "bedrock": _Provider(login="AWS"),
    "cloudflare": _Provider("api.cloudflare.com", ("CLOUDFLARE_API_KEY", "CLOUDFLARE_API_TOKEN")),
    "deepseek": _Provider("api.deepseek.com"),
    "fireworks": _Provider("api.fireworks.ai"),
    "google": _Provider(
        "generativelanguage.googleapis.com",
        ("GOOGLE_API_KEY", "GEMINI_API_KEY"),
        ("GOOGLE_BASE_URL", "GOOGLE_GEMINI_BASE_URL"),
    ),
    "google/vertex": _Provider(addresses=("GOOGLE_VERTEX_BASE_URL", "VERTEX_BASE_URL"), login="Google Cloud"),
    "grok": _Provider("api.x.ai", ("XAI_API_KEY", "GROK_API_KEY"), ("XAI_BASE_URL", "GROK_BASE_URL")),
    "groq": _Provider("api.groq.com"),
    "hf-inference-providers": _Provider("router.huggingface.co", ("HF_TOKEN",)),
    "litellm-proxy": _Provider(
        keys=("LITELLM_PROXY_API_KEY", "LITELLM_API_KEY"),
        addresses=("LITELLM_PROXY_BASE_URL", "LITELLM_PROXY_API_BASE", "LITELLM_BASE_URL"),
    ),
    "llama-cpp-python": _Provider("localhost:8000"),
    "meta": _Provider("api.meta.ai", ("META_API_KEY", "MODEL_API_KEY")),
    "mistral": _Provider("api.mistral.ai"),
    "mistral/azure": _Provider(
        keys=("AZUREAI_MISTRAL_API_KEY", "AZURE_MISTRAL_API_KEY"),
        addresses=("AZUREAI_MISTRAL_BASE_URL", "AZURE_MISTRAL_BASE_URL"),
    ),
    "moonshot": _Provider("api.moonshot.ai"),
    "ollama": _Provider("localhost:11434"),
    "openai": _Provider("api.openai.com"),
    "openai/azure": _Provider(
        keys=("AZUREAI_OPENAI_API_KEY", "AZURE_OPENAI_API_KEY"),
        addresses=("AZUREAI_OPENAI_BASE_URL", "AZURE_OPENAI_BASE_URL", "AZURE_OPENAI_ENDPOINT"),
    ),
    "openai/bedrock": _Provider(addresses=("BEDROCK_OPENAI_BASE_URL", "AWS_BEDROCK_BASE_URL"), login="AWS"),
    "openrouter": _Provider("openrouter.ai"),
    "perplexity": _Provider("api.perplexity.ai"),
    "sagemaker": _Provider(login="AWS"),
    "sambanova": _Provider("api.sambanova.ai"),
    "sglang": _Provider("localhost"),
    "together": _Provider("api.together.xyz"),
    "vllm": _Provider("localhost"),
}
"""By the start of an Inspect model's name."""


@dataclass(frozen=True)
class Route:
    """The way to one hosted model."""

    model: str
    """Inspect's name for it."""
    host: str
    url: str | None = None
    """None leaves the address to the provider."""
    variable: str | None = None
    """The variable whose key is sent."""
    login: str = ""
    is_own: bool = True
    """Whether the provider's usual credentials may go there."""
    usual_keys: tuple[str, ...] = ()
    """The variables that hold them."""
    why_no_key: str = ""
    """How to get a key to this server, for one that is denied the usual key."""

    def in_words(self) -> str:
        if self.variable:
            unset = "" if os.environ.get(self.variable) else ", which is not set"
            return f"{self.host}, with the key in {self.variable}{unset}"
        if self.login:
            return f"{self.host}, with your login to {self.login}"
        return f"{self.host}, with no key"


def route_to(candidate: Candidate) -> Route:
    """It reads only the environment, so a dry run can tell and refuse what a run would."""
    name = _provider_name(candidate)
    if name in _IN_THIS_PROCESS:
        return Route(candidate.model, "a model in this process")
    provider = _provider_named(name)
    usual_url = _own_url(provider)
    url = candidate.base_url or usual_url or os.environ.get(_ADDRESS_OF_ANY_PROVIDER) or None
    address = _parsed(url, candidate) if url else None
    host = address.netloc.rpartition("@")[2] if address else provider.host or f"the usual host of {name}"
    exposure = _exposure(address) if address else None
    is_own = not exposure and (url is None or _is_home(url, provider))
    login = provider.login or ("Google Cloud" if candidate.arguments.get("use_adc") else "")
    named = candidate.api_key_env
    if exposure and (named or login):
        raise InputError(f"{candidate.name}: {named or 'your login'} would reach {host} unencrypted. {exposure}")
    if login and not is_own:
        raise InputError(
            f"{candidate.name}: {name} would send your login to {login} to {host}. "
            f"If that server is yours, set {provider.addresses[0]} to its address."
        )
    if named == _OPENAI_KEY and not (_is_home(url, _provider_named("openai")) if url else name == "openai"):
        raise InputError(
            f"{candidate.name}: {_OPENAI_KEY} goes only to OpenAI or to your own OPENAI_BASE_URL, and not to {host}. "
            "Keep that server's key in another variable, and name it in api_key_env."
        )
    variable = named or (_first_set(provider.keys) if is_own and not login else None)
    remedy = f"Name its key's variable in api_key_env, or set {provider.addresses[0]} to its address."
    why_no_key = "" if is_own or named else exposure or remedy
    return Route(_inspect_name(candidate, url), host, url, variable, login, is_own, provider.keys, why_no_key)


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


def _provider_named(name: str) -> _Provider:
    known, stem = _PROVIDERS.get(name, _Provider()), name.upper().replace("-", "_")
    keys, addresses = known.keys or (f"{stem}_API_KEY",), known.addresses or (f"{stem}_BASE_URL",)
    return _Provider(known.host, keys, addresses, known.login)


def _inspect_name(candidate: Candidate, url: str | None) -> str:
    if candidate.backend != "openai":
        return candidate.model
    is_compatible_server = url and _provider_name(candidate) == "openai"
    return f"{'openai-api/openai' if is_compatible_server else 'openai'}/{candidate.model}"


def _first_set(variables: Iterable[str]) -> str | None:
    return next((variable for variable in variables if os.environ.get(variable)), None)


def _own_url(provider: _Provider) -> str | None:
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


def _is_home(url: str, provider: _Provider) -> bool:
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
