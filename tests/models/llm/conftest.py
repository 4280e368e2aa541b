import pytest

from smf.models.llm.prompts import Prompt, Request
from smf.models.llm.providers import parse
from smf.models.llm.router import Router
from smf.models.llm.shapes import Shape
from smf.policy.gate import Gate


class Colour(Shape):
    colour: str


class Clock:
    """Time passes only when someone sleeps."""

    def __init__(self):
        self.now, self.slept = 1000.0, []

    def __call__(self):
        return self.now

    def sleep(self, seconds):
        self.slept.append(seconds)
        self.now += seconds


class Cache(dict):
    put = dict.__setitem__


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def route(clock):
    """A router over a chain of providers, named p0, p1 and so on. `.ask(text)` sends one request."""
    made = []

    def make(*providers, health=None, **limits):
        named = {f"p{number}": provider for number, provider in enumerate(providers)}
        chains = parse({"fast": list(named), "providers": named, **limits})
        router = Router(chains, Gate().cover, Cache(), {} if health is None else health, clock, clock.sleep)
        router.ask = lambda text="sky", level="internal": router.send(
            Request("fast", Prompt("colour", "Name its colour."), {"thing": text}, Colour, level, 50)
        )
        made.append(router)
        return router

    yield make
    for router in made:
        router.close()
