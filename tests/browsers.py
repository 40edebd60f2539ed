"""Real Chromium, for the tests of pages."""

import shutil
from contextlib import contextmanager

import pytest

PIXEL = """([across, down]) => {
  const canvas = document.getElementById("world");
  const pen = new OffscreenCanvas(1, 1).getContext("2d");
  pen.drawImage(canvas, -Math.floor(across * canvas.width), -Math.floor(down * canvas.height));
  return [...pen.getImageData(0, 0, 1, 1).data];
}"""


@contextmanager
def chromium():
    if not (path := shutil.which("chromium")):
        pytest.skip("chromium is not on the PATH")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=["--disable-gpu", "--disable-quic"])


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched
