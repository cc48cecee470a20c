"""The breeder as a process, and Chromium to use it with."""

import re
import shutil
import subprocess
import sys
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
ALL_DRAWN = """number => {
  const pictures = [...document.querySelectorAll("#grid img")];
  return pictures.length && pictures.every((one) =>
    one.src.includes(`/${number}-`) && one.complete && one.naturalWidth);
}"""


@contextmanager
def breeder(*arguments):
    """Yields the process and its address. It is ended with SIGKILL, which must lose nothing."""
    command = [sys.executable, "-m", "phenogym", "breed", "--no-browser", "--port", "0", *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            addresses = (re.search(r"http://\S+", line) for line in process.stdout)
            yield process, next(filter(None, addresses))[0]
        finally:
            process.kill()


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=["--disable-gpu", "--disable-quic"])
        yield browser
        browser.close()


def wait_until_shown(page, number):
    page.wait_for_function(ALL_DRAWN, arg=number)
