"""What a process costs, and a notebook of such figures that lets a long run resume."""

import json
import resource
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any


def cost_of(arguments: Sequence[object], given: str = "") -> dict[str, float]:
    """Run Python with these arguments, from a small process: a child inherits its parent's peak memory."""
    command = [sys.executable, "-m", __name__, *map(str, arguments)]
    return json.loads(
        subprocess.run(command, input=given.encode(), stdout=subprocess.PIPE, check=True).stdout
    )


def _measured(arguments: Sequence[str]) -> dict[str, float]:
    began = time.perf_counter()
    subprocess.run([sys.executable, *arguments], stdout=subprocess.DEVNULL, check=True)
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return {
        "seconds": round(time.perf_counter() - began, 3),
        "processor": round(usage.ru_utime + usage.ru_stime, 3),
        "megabytes": round(usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6),
    }


class Notebook:
    def __init__(self, path: Path) -> None:
        self._path = path

    def read(self) -> dict[str, Any]:
        return json.loads(self._path.read_bytes()) if self._path.exists() else {}

    def note(self, name: str, figures: Any) -> None:
        self._path.write_text(json.dumps(self.read() | {name: figures}, indent=1))
        print(f"{self._path.parent.name}: {name} {figures}", file=sys.stderr)

    def once(self, name: str, measure: Callable[[], Any]) -> Any:
        if name not in self.read():
            self.note(name, measure())
        return self.read()[name]


if __name__ == "__main__":
    print(json.dumps(_measured(sys.argv[1:])))
