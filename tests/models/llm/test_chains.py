"""Settings are only parsed here; nothing is sent."""

import pytest

from smf.domain.errors import BadInput
from smf.models.llm.providers import configured, parse

REMOTE = {"base_url": "https://models.example/v1", "model": "m"}


def test_a_key_alone_configures_nothing(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "made-up")
    assert configured({}) is None
    assert configured({"models": {"providers": {"mine": REMOTE}}}) is None


def test_the_environment_can_switch_models_off(monkeypatch):
    monkeypatch.setenv("SMF_LLM", "off")
    assert configured({"models": {"fast": ["groq:m"]}}) is None


def test_one_chain_stands_in_for_the_other_and_a_model_may_hold_colons():
    chains = parse({"strong": "ollama:qwen3:8b"})
    assert chains.fast == chains.strong
    assert (chains.fast[0].model, chains.fast[0].max_level) == ("qwen3:8b", "internal")


def test_a_vendors_key_is_not_for_another_address(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "made-up")
    (moved,) = parse({"fast": ["openai"], "providers": {"openai": REMOTE}}).fast
    assert (moved.key(), moved.key_problem()) == ("", "SMF_OPENAI_API_KEY is not set")
    assert parse({"fast": ["openai:m"]}).fast[0].key() == "made-up"


@pytest.mark.parametrize(
    ("table", "words"),
    [
        ({"fast": ["antropic:m"]}, "not one of anthropic"),
        ({"fast": ["groq"]}, "names no model"),
        ({"fast": [1]}, "must be a list"),
        ({"quick": []}, "`quick` is not one of"),
        ({"max_calls": -1}, "whole number"),
        ({"providers": {"x": 1}}, "must be a table"),
        ({"fast": ["openai-compatible:m"]}, "needs a `base_url`"),
    ],
)
def test_bad_settings_say_what_is_wrong(table, words):
    with pytest.raises(BadInput, match=words):
        parse(table)


@pytest.mark.parametrize(
    ("own", "words"),
    [
        ({"api_key": "made-up"}, "environment only"),
        ({"base_url": "https://me:made-up@models.example"}, "environment only"),
        ({"base_url": "models.example"}, "needs a `base_url`"),
        ({"base_url": "http://models.example:port"}, "needs a `base_url`"),
        ({"key_env": "AWS_SECRET_ACCESS_KEY"}, "must start with SMF_"),
        ({"max_level": "secret"}, "one of public"),
        ({"timeout": "60"}, "wrong type"),
        ({"timeout": float("nan")}, "number of seconds"),
        ({"options": {"stream": True}}, "cannot set `stream`"),
    ],
)
def test_a_bad_provider_says_what_is_wrong(own, words):
    with pytest.raises(BadInput, match=words) as raised:
        parse({"fast": ["mine"], "providers": {"mine": REMOTE | own}})
    assert "made-up" not in str(raised.value)
