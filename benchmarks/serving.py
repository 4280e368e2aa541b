"""Many clients that mix reads and writes against `smf serve`, beside one alone. No write may be lost."""

import argparse
import json
import random
import resource
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import dataclass
from http.client import HTTPConnection, HTTPException
from pathlib import Path
from urllib.parse import urlencode

from benchmarks.datasets import DATASETS
from benchmarks.memories import work_folder
from smf import Memory, NotFound

MIX = {"recall": 60, "entity": 10, "decisions": 5, "commitments": 5, "remember": 20}


@dataclass(frozen=True)
class Call:
    route: str
    seconds: float
    ok: bool
    saved: tuple[str, str] | None
    """The reference and the text of a confirmed write."""


@dataclass(frozen=True)
class Load:
    address: str
    questions: Sequence[str]
    refs: Sequence[str]

    def run(self, tokens: Sequence[str], seconds: float) -> tuple[list[Call], float]:
        """Every client's calls, and how long they took."""
        began = time.monotonic()
        with ThreadPoolExecutor(len(tokens)) as pool:
            names = [f"{len(tokens)}x{seconds:g}x{number}" for number in range(len(tokens))]
            each = pool.map(
                lambda name, token: list(self._client(name, token, began + seconds)), names, tokens
            )
            return [call for calls in each for call in calls], time.monotonic() - began

    def _client(self, name: str, token: str, deadline: float) -> Iterator[Call]:
        """It asks again as soon as it is answered."""
        chance = random.Random(name)
        headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
        with closing(HTTPConnection(self.address, timeout=120)) as connection:
            while (began := time.monotonic()) < deadline:
                (route,) = chance.choices(list(MIX), list(MIX.values()))
                text = f"Parcel {name}-{chance.getrandbits(32):x} went to shelf {chance.randrange(500)}"
                values = {
                    "recall": {"query": chance.choice(self.questions)},
                    "entity": {"ref": chance.choice(self.refs)},
                }.get(route, {})
                body = json.dumps({"text": text}) if route == "remember" else None
                try:
                    connection.request(
                        "POST" if body else "GET", f"/api/{route}?{urlencode(values)}", body, headers
                    )
                    response = connection.getresponse()
                    ok, answer = response.status == 200, response.read()
                except (OSError, HTTPException):
                    connection.close()
                    ok = False
                saved = (json.loads(answer)["ref"], text) if ok and body else None
                yield Call(route, time.monotonic() - began, ok, saved)


@contextmanager
def served(root: Path) -> Iterator[str]:
    """The server is killed, not stopped, so that only what was durable is found afterwards."""
    command = [sys.executable, "-m", "smf", "--root", str(root), "serve", "--port", "0", "--tokens"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout
            yield server.stdout.readline().strip().removeprefix("http://")
        finally:
            server.kill()


def lost(root: Path, calls: Sequence[Call]) -> int:
    """Confirmed writes that the files do not hold exactly once."""
    saved = [call.saved for call in calls if call.saved]
    held: list[tuple[str, str]] = []
    with Memory.open(root) as memory:
        for entity in {ref.partition("#")[0] for ref, _ in saved}:
            try:
                held += [(quote.ref, quote.text) for quote in memory.show(entity).passages]
            except NotFound:
                continue
    return sum(held.count(each) != 1 for each in saved)


def row(root: Path, clients: int, calls: Sequence[Call], seconds: float) -> str:
    def p95(some: Sequence[Call]) -> str:
        return f"{statistics.quantiles([call.seconds for call in some], n=20)[-1] * 1000:.0f}"

    writes = [call for call in calls if call.route == "remember"]
    reads = [call for call in calls if call.route != "remember"]
    errors = sum(not call.ok for call in calls)
    figures = (f"{len(calls) / seconds:.0f}", p95(calls), p95(reads), p95(writes), errors, len(writes))
    return f"| {' | '.join(map(str, (clients, len(calls), *figures, lost(root, calls))))} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, metavar="DIR", help="the labelled data")
    parser.add_argument("--clients", type=int, default=16)
    parser.add_argument("--seconds", type=float, default=60)
    arguments = parser.parse_args()
    corpora = list(DATASETS["locomo"](arguments.data))
    with work_folder(None) as work:
        with Memory.open(root := work / "memory", create=True) as memory:
            for corpus in corpora:
                corpus.write(work / corpus.name)
                memory.ingest(work / corpus.name)
            names = [f"Client {number}" for number in range(arguments.clients)]
            for name in names:
                memory.set_person(name, clearance="internal")
            tokens = [memory.create_token(name).token for name in names]
            refs, passages = [each.ref for each in memory.list("interactions")], memory.status().passages
        with served(root) as address:
            load = Load(address, [question.text for corpus in corpora for question in corpus.questions], refs)
            warming = load.run(tokens[:1], 3)[0]
            runs = {
                1: load.run(tokens[-1:], arguments.seconds / 4),
                len(tokens): load.run(tokens, arguments.seconds),
            }
        print("| clients | requests | a second | p95 ms | of reads | of writes | errors | writes | lost |")
        print("|---|---|---|---|---|---|---|---|---|")
        for clients, run in runs.items():
            print(row(root, clients, *run))
    requests = len(warming) + sum(len(calls) for calls, _ in runs.values())
    used = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    print(f"\n{passages:,} passages. The server used {used / requests * 1000:.1f} ms of processor a request.")


if __name__ == "__main__":
    main()
