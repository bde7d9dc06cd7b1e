"""Starting the dashboard, and reading a Try page."""

import os
import socket
import subprocess
import sys
import time


class Dashboard:
    def __init__(self, home, *arguments, command=("tugtest", "--no-browser", "--port")):
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            port = probe.getsockname()[1]
        home.mkdir(parents=True, exist_ok=True)
        self.home, self.url, self.log = home, f"http://127.0.0.1:{port}", home / f"dashboard-{port}.log"
        with self.log.open("w") as log:
            self.process = subprocess.Popen(
                [sys.executable, "-m", *command, str(port), *map(str, arguments)],
                env={**os.environ, "TUGTEST_HOME": str(home)},
                stdout=log,
                stderr=log,
            )
        deadline = time.monotonic() + 120
        while not _listening(port):
            if self.process.poll() is not None or time.monotonic() > deadline:
                self.process.kill()
                raise RuntimeError(f"The dashboard did not start:\n{self.log.read_text()}")
            time.sleep(0.02)

    def stop(self):
        self.process.kill()
        self.process.wait()
        assert "Traceback" not in self.log.read_text(), self.log.read_text()


def answer(page, card):
    """The answer on the "before", "required" or "now" card."""
    return page.locator(f'[data-answer="{card}"] b')


def outcome(page):
    return page.locator('[data-answer="now"] .tt-chip')


def sentence(page):
    return page.locator(".tt-sentence")


def model_ready(page):
    """Visible once the model named at launch is loaded, and answers are live."""
    return page.locator(".st-key-model_picker").get_by_text("check_circle").first


def _listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
