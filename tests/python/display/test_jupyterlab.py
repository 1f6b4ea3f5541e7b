"""Drives the video notebook in a real JupyterLab, in Chromium. Everything stays on the loopback interface."""

import json
import os
import secrets
import shutil
import socket
import subprocess
import sys

import pytest
from jupyter_setup import NOTEBOOKS, isolate_jupyter
from selenium import webdriver
from selenium.common.exceptions import WebDriverException
from selenium.webdriver import ActionChains
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait

NOTEBOOK = "4_live_video.ipynb"
PATIENCE = 300  # seconds for each step, on a machine that is running other tests too
# Cells that are out of view stay on the page, and no pop-up covers them.
SETTINGS = {
    "notebook-extension/tracker": {"windowingMode": "none"},
    "apputils-extension/notification": {"fetchNews": "false", "checkForUpdates": False},
}

KERNEL_IS_READY = """
window.jupyterapp?.restored.then(() => { window.isRestored = true; });
const session = window.jupyterapp?.shell.currentWidget?.sessionContext;
return window.isRestored && session?.isReady && session.session?.kernel?.connectionStatus === "connected";
"""
# The share of the video's pixels that are not black, or null until a frame is on the page.
LIT_SHARE = """
const image = document.querySelector("img.widget-image");
if (!image?.complete || image.naturalWidth < 100) return null;
const context = new OffscreenCanvas(64, 36).getContext("2d");
context.drawImage(image, 0, 0, 64, 36);
const bytes = context.getImageData(0, 0, 64, 36).data;
return bytes.filter((value, index) => index % 4 == 1 && value > 8).length / (64 * 36);
"""


def wait_for(condition, what):
    # While the page loads or scrolls, an element may be missing, stale or out of the pointer's reach.
    waiter = WebDriverWait(None, PATIENCE, ignored_exceptions=[WebDriverException])
    return waiter.until(lambda _: condition(), f"waited in vain for {what}")


@pytest.fixture
def lab_url(tmp_path, monkeypatch):
    isolate_jupyter(monkeypatch, tmp_path)
    root = tmp_path / "work"
    root.mkdir()
    shutil.copy(NOTEBOOKS / NOTEBOOK, root)
    for plugin, values in SETTINGS.items():
        settings = tmp_path / f"settings/@jupyterlab/{plugin}.jupyterlab-settings"
        settings.parent.mkdir(parents=True)
        settings.write_text(json.dumps(values))
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]  # if it is taken meanwhile, the server moves on to the next
    token = secrets.token_hex()
    command = [
        *(sys.executable, "-m", "jupyterlab", "--no-browser", "--allow-root", "--expose-app-in-browser"),
        *("--ip=127.0.0.1", f"--port={port}", f"--ServerApp.root_dir={root}"),
        f"--LabApp.user_settings_dir={tmp_path / 'settings'}",
        f"--LabApp.workspaces_dir={tmp_path / 'workspaces'}",
        # These three would ask the internet.
        "--LabApp.news_url=None",
        "--LabApp.extension_manager=readonly",
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    ]
    server = subprocess.Popen(command, env=os.environ | {"JUPYTER_TOKEN": token}, stdin=subprocess.DEVNULL)

    def listening_port():
        assert server.poll() is None, "JupyterLab ended"
        try:
            info = json.loads((tmp_path / f"JUPYTER_RUNTIME_DIR/jpserver-{server.pid}.json").read_text())
            socket.create_connection(("127.0.0.1", info["port"])).close()
        except (OSError, ValueError):
            return None
        return info["port"]

    try:
        yield f"http://127.0.0.1:{wait_for(listening_port, 'the server')}/lab/tree/{NOTEBOOK}?token={token}"
    finally:
        server.terminate()
        try:
            server.wait(60)
        finally:
            server.kill()


@pytest.fixture
def browser(tmp_path, monkeypatch):
    chromium, driver = shutil.which("chromium"), shutil.which("chromedriver")
    assert chromium and driver, "install them with: apt-get install chromium chromium-driver"
    monkeypatch.setenv("no_proxy", "localhost,127.0.0.1")
    options = webdriver.ChromeOptions()
    options.binary_location = chromium
    options.page_load_strategy = "none"
    for argument in (
        "--headless",
        "--no-sandbox",  # which Chromium needs as root, and in most containers
        "--disable-dev-shm-usage",
        "--disable-gpu",
        "--no-proxy-server",
        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
        "--window-size=1280,1000",
        f"--user-data-dir={tmp_path / 'chromium'}",
    ):
        options.add_argument(argument)
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as chrome:
        chrome.set_script_timeout(PATIENCE)
        chrome.execute_cdp_cmd("Emulation.setFocusEmulationEnabled", {"enabled": True})
        yield chrome
        chrome.save_screenshot(tmp_path / "last.png")


def run_all_cells(browser, url):
    def is_ready():
        # Commands go to the notebook that has the focus, and opening one does not always give it that.
        browser.find_element(By.CSS_SELECTOR, ".jp-CodeCell .cm-content").click()
        return browser.execute_script(KERNEL_IS_READY)

    browser.get(url)
    wait_for(is_ready, "the notebook's kernel")
    browser.execute_script("jupyterapp.commands.execute('notebook:run-all-cells')")


def test_a_slider_changes_the_video(lab_url, browser, tmp_path):
    def find(selector):
        return browser.find_element(By.CSS_SELECTOR, selector)

    def is_lit(least, most):
        share = browser.execute_script(LIT_SHARE)
        return share is not None and least <= share <= most

    def drag_slider(pixels, level):
        def attempt():  # the page may still be scrolling, and then a drag misses
            handle = find(".widget-slider .noUi-handle")
            browser.execute_script("arguments[0].scrollIntoView({block: 'center'})", handle)
            ActionChains(browser).drag_and_drop_by_offset(handle, pixels, 0).perform()
            return find(".widget-slider .widget-readout").text == str(level)

        wait_for(attempt, f"the slider to reach {level}")

    run_all_cells(browser, lab_url)
    wait_for(lambda: is_lit(0.1, 0.8), "the first frame")
    browser.save_screenshot(tmp_path / "playing.png")

    # The clip moves by itself, so only a wholly black or a wholly lit frame proves that the slider acts.
    drag_slider(300, level=255)
    wait_for(lambda: is_lit(0, 0), "a black frame")
    drag_slider(-300, level=0)
    wait_for(lambda: is_lit(0.9, 1), "a lit frame")

    browser.execute_script("arguments[0].click()", find("button.mod-danger"))
    wait_for(lambda: "Stopped" in find("button.mod-danger").get_attribute("textContent"), "the video to stop")
