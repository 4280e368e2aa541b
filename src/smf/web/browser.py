"""Opening an address that carries a secret, without showing it to the machine's other users."""

import html
import os
import sys
import threading
import webbrowser
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import mkstemp

_KEPT_SECONDS = 60


def has_screen() -> bool:
    """Without one, `webbrowser` would start a text browser in this very terminal."""
    graphical = sys.platform == "darwin" or any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY")))
    return graphical and sys.stdout.isatty()


@contextmanager
def opened(address: str) -> Iterator[None]:
    """Everyone can read a browser's command line, so it is given a private file that leads to the address."""
    # A browser that is installed as a snap can read neither the temporary folder nor hidden ones.
    descriptor, name = mkstemp(prefix="smf-open-", suffix=".html", dir=Path.home())
    file = Path(name)
    removal = threading.Timer(_KEPT_SECONDS, file.unlink, kwargs={"missing_ok": True})
    try:
        with open(descriptor, "w", encoding="utf-8") as page:
            page.write(f'<!doctype html><meta http-equiv="refresh" content="0;url={html.escape(address)}">')
        removal.start()
        threading.Thread(target=webbrowser.open, args=(file.as_uri(),), daemon=True).start()
        yield
    finally:
        removal.cancel()
        file.unlink(missing_ok=True)
