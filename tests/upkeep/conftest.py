from datetime import UTC, datetime, timedelta

import pytest

from smf import Memory


class Clock:
    def __init__(self):
        self.now = datetime(2026, 3, 2, 12, tzinfo=UTC)

    def __call__(self):
        return self.now

    def skip(self, days):
        self.now += timedelta(days=days)


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def memory(root, clock):
    with Memory.open(root, create=True, clock=clock) as opened:
        yield opened


@pytest.fixture
def settle(root):
    """Add lines to smf.toml."""

    def add(text):
        with (root / "smf.toml").open("a") as file:
            file.write(f"\n{text}\n")

    return add


@pytest.fixture
def write(memory, tmp_path):
    """Import a document, and return its reference."""

    def document(title, text, **options):
        path = tmp_path / f"{title}.md"
        path.write_text(f"# {title}\n\n{text}\n", encoding="utf-8")
        return memory.ingest(path, **options).refs[0]

    return document


@pytest.fixture
def library(write):
    """Three documents on kilns and three on bees."""
    texts = {
        "Firing": "The kiln reaches cone six overnight. Glaze melts while the pottery sits on each shelf.",
        "Glazing": "Dip the pottery in glaze, then wipe its foot before the kiln shelf is loaded.",
        "Shelves": "A cracked kiln shelf drops glaze on the pottery below.",
        "Swarms": "When the queen leaves the hive, half of the bees follow her with honey.",
        "Harvest": "Take honey from the hive in August, and leave the queen and her bees enough.",
        "Winter": "The bees cluster round the queen, and the hive lives on its honey.",
    }
    return {title: write(title, text) for title, text in texts.items()}
