"""A fixture for tests about keys and servers. Importing it applies it to every test of a file."""

import os
import socket

import pytest


@pytest.fixture(autouse=True)
def offline(tmp_path, monkeypatch):
    """Work in a scratch folder with none of the user's keys or addresses, and fail on any try to leave this machine."""
    monkeypatch.chdir(tmp_path)
    for name in list(os.environ):
        if name.upper().endswith(("_API_KEY", "_AUTH_TOKEN", "_BASE_URL", "_CUSTOM_HEADERS", "_PROXY")):
            monkeypatch.delenv(name)
    tried, look_up, connect = [], socket.getaddrinfo, socket.socket.connect

    def require_loopback(host):
        if host not in ("127.0.0.1", b"127.0.0.1"):
            tried.append(host)
            raise OSError(f"{host} is not this machine")

    monkeypatch.setattr(socket, "getaddrinfo", lambda host, *a, **k: require_loopback(host) or look_up(host, *a, **k))
    monkeypatch.setattr(socket.socket, "connect", lambda own, to: require_loopback(to[0]) or connect(own, to))
    yield
    assert tried == []
