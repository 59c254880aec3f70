"""Opens Tailrace's pages in headless Chromium."""

import os
import re
import shutil
import subprocess

# Text that changes the page's title if it is ever taken for markup.
ODD = """</script><!--<img src=x onerror="document.title='run'">&amp;"""


def main_of(page, then=""):
    """The page's <main> once its own script, and then the script `then`, have run."""
    title = re.search(r"<title>\w+ ", page.read_text())[0]
    page.write_text(f"{page.read_text()}<script>{then}</script>")
    command = [shutil.which("chromium"), "--headless", "--disable-gpu", "--disable-quic"]
    command += ["--no-first-run", "--disable-background-networking", "--disable-component-update"]
    command += ["--disable-sync", f"--user-data-dir={page.parent / 'chromium'}"]
    command += ["--no-sandbox"] if os.geteuid() == 0 else []
    command += ["--window-size=1280,900", "--dump-dom", page.as_uri()]
    dom = subprocess.run(command, capture_output=True, text=True, timeout=200, check=True).stdout
    assert title in dom
    return re.search(r"<main>(.*)</main>", dom, re.DOTALL)[1]
