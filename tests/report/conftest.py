from contextlib import contextmanager

import pytest
from bags.samples import warehouse
from browsers import browser

__all__ = ["browser", "warehouse"]


@pytest.fixture
def opened(browser, tmp_path):
    """Opens a page, and on leaving checks that it logged nothing and asked for nothing."""

    @contextmanager
    def open_page(content, **device):
        (path := tmp_path / "page.html").write_bytes(content)
        page, problems, requests = browser.new_page(offline=True, **device), [], []
        page.on("console", lambda message: problems.append(message.text))
        page.on("pageerror", lambda error: problems.append(error))
        page.on("request", lambda request: requests.append(request.url))
        page.goto(path.as_uri())
        if b'id="play"' in content:
            page.wait_for_selector("body[data-ready]")
        yield page
        page.close()
        assert problems == []
        assert [url for url in requests if not url.startswith("data:")] == [path.as_uri()]

    return open_page
