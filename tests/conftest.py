import base64
import os
import shutil
import subprocess
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import settings
from needs import missing

from benchvalid.cli import main
from benchvalid.report import drawer

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The folder of other people's public results, which is not part of the repository."""
    folder = Path(os.environ.get("BENCHVALID_DATA", Path(__file__).parents[2] / "shared" / "data"))
    if not folder.is_dir():
        missing(f"the real data is not at {folder}; set BENCHVALID_DATA")
    return folder


@pytest.fixture(scope="session")
def cases(data):
    """The folder of inputs that a release got wrong, which stands beside the real data."""
    if not (data.parent / "cases").is_dir():
        missing(f"the cases are not beside {data}")
    return data.parent / "cases"


@pytest.fixture
def cli(capsys, tmp_path, monkeypatch):
    """Run a command in a scratch folder; gives its `status`, `out` and `err`."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        status = main([str(argument) for argument in arguments])
        printed = capsys.readouterr()
        return SimpleNamespace(status=status, out=printed.out, err=printed.err)

    return run


@pytest.fixture
def without_figures(monkeypatch):
    """Saves the time of drawing, for a test that reads only the words of a report."""

    def refuse(*_, **__):
        raise drawer.DrawingError("No figure was drawn.")

    monkeypatch.setattr(drawer, "_convert", refuse)


@pytest.fixture(scope="session")
def browser():
    if not (path := shutil.which("chromium") or shutil.which("chromium-browser")):
        missing("chromium is not on PATH")
    from playwright.sync_api import sync_playwright

    quiet = "--disable-gpu --disable-quic --disable-background-networking --disable-component-update --disable-sync"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=quiet.split())


@pytest.fixture
def open_page(browser):
    """Open a saved page; the test fails if it logs an error, asks the network for anything or scrolls sideways."""
    context, problems = browser.new_context(offline=True), []

    def opened(path, width=1200):
        page = context.new_page()
        page.set_viewport_size({"width": width, "height": 800})
        page.on("request", lambda request: request.url.startswith(("file:", "data:")) or problems.append(request.url))
        page.on("pageerror", lambda error: problems.append(error))
        page.on("console", lambda message: message.type == "error" and problems.append(message.text))
        page.goto(Path(path).resolve().as_uri())
        page.wait_for_selector("[data-rows]", state="detached")
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        return page

    yield opened
    context.close()
    assert not problems


@pytest.fixture(scope="session")
def firefox(tmp_path_factory):
    """A Firefox of our own, on a free port and without a network."""
    if not (path := shutil.which("firefox-esr") or shutil.which("firefox")):
        missing("firefox is not on PATH")
    from marionette_driver.marionette import Marionette

    log = tmp_path_factory.mktemp("firefox") / "gecko.log"
    offline = {"network.dns.disabled": True, "network.proxy.type": 0}
    opened = Marionette(bin=os.path.realpath(path), port=0, headless=True, prefs=offline, gecko_log=str(log))
    opened.start_session()
    yield opened
    opened.cleanup()


@pytest.fixture
def printed_sheets(request):
    """Print a saved page in "chromium" or "firefox"; gives the text of each sheet."""
    if not shutil.which("pdftotext"):
        missing("pdftotext is not on PATH")

    def sheets(path, program):
        if program == "chromium":
            pdf = request.getfixturevalue("open_page")(path).pdf()
        else:
            firefox = request.getfixturevalue("firefox")
            firefox.navigate(path.as_uri())
            # The client has no method of its own for this standard command.
            pdf = base64.b64decode(firefox._send_message("WebDriver:Print", {}, key="value"))
        text = subprocess.run(["pdftotext", "-layout", "-", "-"], input=pdf, capture_output=True, check=True).stdout
        return [" ".join(sheet.split()) for sheet in text.decode().split("\f")[:-1]]

    return sheets
