import asyncio
import json
import time
from concurrent.futures import ThreadPoolExecutor
from email.utils import formatdate

import pytest

from smf.models.llm.faults import Unavailable, Unusable
from smf.models.llm.providers import vendors
from tests.fake_models import DRIP, HALF_A_BODY, HANG, Status, Text

BLUE = {"colour": "blue"}
both_wires = pytest.mark.parametrize("kind", ["openai", "anthropic"])


@pytest.mark.parametrize("kind", vendors())
def test_each_vendor_gets_its_own_request_and_its_own_key_alone(kind, model, route, monkeypatch):
    for name in ("OPENAI", "ANTHROPIC", "GEMINI", "GROQ", "CEREBRAS"):
        monkeypatch.setenv(f"{name}_API_KEY", f"key-of-{name.lower()}")
    monkeypatch.setenv("OPENAI_ORG_ID", "ambient")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Secret: ambient")
    monkeypatch.setenv("ANTHROPIC_CUSTOM_HEADERS", "X-Secret: ambient")
    model.script = [BLUE]
    router = route(model.provider(kind=kind, reasoning_tokens=100, options={"top_p": 0.5}))

    assert router.ask().value.colour == "blue"

    (seen,) = model.seen
    assert seen.path == ("/v1/messages" if kind == "anthropic" else "/v1/chat/completions")
    expected = {"x-api-key": "key-of-anthropic"} if kind == "anthropic" else {}
    if kind in ("openai", "gemini", "groq", "cerebras"):
        expected = {"authorization": f"Bearer key-of-{kind}"}
    assert {
        name: seen.headers[name] for name in seen.headers.keys() & {"x-api-key", "authorization"}
    } == expected
    assert "ambient" not in str(seen.headers)
    assert ("anthropic-version" in seen.headers) == (kind == "anthropic")
    assert (
        seen.body["max_completion_tokens" if kind in ("openai", "groq", "cerebras") else "max_tokens"] == 150
    )
    assert seen.body["top_p"] == 0.5
    assert seen.schema == {
        "type": "object",
        "properties": {"colour": {"type": "string"}},
        "required": ["colour"],
        "additionalProperties": False,
    }
    (usage,) = router.meter.usage
    assert (usage.calls, usage.input_tokens, usage.output_tokens) == (1, 100, 10)


FAULTS = {
    "429": (Status(429), Unavailable, "HTTP 429"),
    "500": (Status(500), Unavailable, "HTTP 500: Something broke"),
    "529": (Status(529, {"type": "error", "error": {"message": "Overloaded"}}), Unavailable, "Overloaded"),
    "gateway page": (Status(502, b"<html>Bad gateway</html>"), Unavailable, "HTTP 502"),
    "login page": (Status(200, b"<html>Sign in</html>"), Unavailable, "not this API's reply"),
    "error as 200": (Status(200), Unavailable, "not this API's reply"),
    "hang": (HANG, Unavailable, "no reply within 0.3 s"),
    "drip": (DRIP, Unavailable, "no reply within 0.3 s"),
    "half a body": (HALF_A_BODY, Unavailable, "connection broke"),
    "cut off": (Text('{"colour": "bl', "length"), Unusable, "cut off"),
    "malformed": (Text("{colour: blue"), Unusable, "not JSON"),
    "nested deep": (Text('{"a":' * 50_000), Unusable, "not JSON"),
    "wrong shape": ({"colour": ["blue"]}, Unusable, "did not fit"),
    "refusal": (Text("I can't help with that.", "refusal"), Unusable, "refused"),
    "too large": (Status(413), Unusable, "HTTP 413"),
    "over the allowance": (Status(429, {"error": {"message": "Request too large"}}), Unusable, "too large"),
    "bad generation": (Status(400, {"error": {"code": "json_validate_failed"}}), Unusable, "did not fit"),
}


@both_wires
@pytest.mark.parametrize("name", FAULTS)
def test_a_fault_is_named_and_the_next_provider_answers(kind, name, fake_models, route):
    fault, error, words = FAULTS[name]
    broken, spare = fake_models(), fake_models()
    broken.usually, spare.usually = fault, BLUE
    provider = broken.provider(kind=kind, timeout=0.3 if fault in (HANG, DRIP) else 20)

    with pytest.raises(error, match=words):
        route(provider, retries=0).ask()
    assert route(provider, spare.provider()).ask().model == "p1:m"


@both_wires
@pytest.mark.parametrize(
    ("headers", "body", "seconds"),
    [
        ({"Retry-After": "7"}, {}, 7),
        ({"retry-after-ms": "1500", "retry-after": "2"}, {}, 1.5),
        ({}, [{"error": {"code": 429, "details": [{"retryDelay": "12s"}]}}], 12),
    ],
)
def test_the_wait_that_a_provider_asks_for_is_kept(kind, headers, body, seconds, model, route, clock):
    model.script = [Status(429, body, headers), BLUE]
    assert route(model.provider(kind=kind)).ask().value.colour == "blue"
    assert clock.slept == [seconds]


def test_retry_after_may_be_a_date_or_nonsense(model, route, clock):
    later = formatdate(time.time() + 40, usegmt=True)
    model.script = [Status(503, {}, {"Retry-After": later}), Status(503, {}, {"Retry-After": "nan"}), BLUE]
    route(model.provider()).ask()
    assert 20 < clock.slept[0] <= 40
    assert clock.slept[1] <= 1


@both_wires
@pytest.mark.parametrize(
    "rejection",
    [
        Status(401, {"error": {"message": "Incorrect key: hunter2hunter2"}}),
        Status(404),
        Status(429, {"error": {"code": "insufficient_quota", "message": "Check your plan"}}),
        Status(400, [{"error": {"message": "API key not valid", "status": "INVALID_ARGUMENT"}}]),
    ],
)
def test_a_rejected_key_or_account_is_tried_once_and_never_shown(kind, rejection, model, route, monkeypatch):
    monkeypatch.setenv("SMF_P0_API_KEY", "hunter2hunter2")
    model.usually = rejection
    router = route(model.provider(kind=kind))
    for thing in ("sky", "sea"):
        with pytest.raises(Unavailable, match=f"HTTP {rejection.code}") as raised:
            router.ask(thing)
        assert "hunter2" not in str(raised.value)
    assert len(model.seen) == 1


@both_wires
def test_a_redirect_is_not_followed(kind, fake_models, route):
    first, elsewhere = fake_models(), fake_models()
    first.usually = Status(307, {}, {"Location": f"{elsewhere.url}/v1/chat/completions"})
    with pytest.raises(Unavailable, match="HTTP 307"):
        route(first.provider(kind=kind)).ask()
    assert not elsewhere.seen


def test_a_local_model_is_not_reached_through_a_proxy(fake_models, route, monkeypatch):
    local, proxy = fake_models(), fake_models()
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("http_proxy", proxy.url)
    route(local.provider()).ask()
    assert (len(local.seen), len(proxy.seen)) == (1, 0)


def test_a_model_without_schemas_is_asked_more_loosely_from_then_on(model, route):
    unsupported = Status(400, {"error": {"message": "This model does not support `response_format`"}})
    model.script = [unsupported, unsupported]
    model.usually = Text(f"<think>{{hm}}</think>Here you are:\n```json\n{json.dumps(BLUE)}\n```")
    router = route(model.provider())

    assert router.ask("sky").value.colour == router.ask("sea").value.colour == "blue"

    formats = [seen.body.get("response_format", {}).get("type") for seen in model.seen]
    assert formats == ["json_schema", "json_object", None, None]
    assert '"required": ["colour"]' in model.seen[-1].system


def bad_request(message):
    return Status(400, {"error": {"message": message, "type": "invalid_request_error"}})


@both_wires
@pytest.mark.parametrize(
    ("message", "calls"),
    [
        ("max_tokens is too large: {}. This model supports at most 4096 completion tokens.", 3),
        ("max_tokens: {} > 4096, which is the maximum allowed number of output tokens for m-20240307", 3),
        ("`max_completion_tokens` must be less than or equal to `4096`, less than the `context_window`", 3),
        ("It has a maxOutputTokens value of {} but the supported range is from 1 to 4097 (exclusive).", 4),
        ("max_tokens is out of range", 4),
    ],
)
def test_a_cap_that_is_too_large_is_lowered_from_then_on(kind, message, calls, model, route):
    def answer(seen):
        cap = seen.body.get("max_tokens") or seen.body["max_completion_tokens"]
        return bad_request(message.format(cap)) if cap > 4096 else BLUE

    model.usually = answer
    router = route(model.provider(kind=kind, reasoning_tokens=9000))
    assert router.ask("sky").value.colour == router.ask("sea").value.colour == "blue"
    assert len(model.seen) == calls


@pytest.mark.parametrize(
    ("kind", "field", "message"),
    [
        ("vllm", "max_tokens", "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead."),
        ("openai", "max_completion_tokens", "Unrecognized request argument supplied: max_completion_tokens"),
        ("vllm", "temperature", "Unsupported value: 'temperature' does not support 0.6 with this model."),
        ("ollama", "reasoning_effort", "invalid reasoning value: 'none'"),
    ],
)
def test_a_field_that_smf_chose_and_the_server_refuses_is_not_sent_again(kind, field, message, model, route):
    model.usually = lambda seen: bad_request(message) if field in seen.body else BLUE
    router = route(model.provider(kind=kind, reasoning_tokens=0))
    assert router.ask("sky").value.colour == router.ask("sea").value.colour == "blue"
    assert [field in seen.body for seen in model.seen] == [True, False, False]
    assert 50 in model.seen[-1].body.values()


@pytest.mark.parametrize("message", ["max_tokens is too large", "Unknown max_tokens", "Bad temperature"])
def test_rewording_ends_when_nothing_helps(message, model, route):
    model.usually = bad_request(message)
    with pytest.raises(Unavailable, match=message):
        route(model.provider(kind="vllm")).ask()
    assert len(model.seen) <= 4


def test_ollama_is_asked_for_what_fits_its_usual_context_unless_the_user_says_otherwise(model, route):
    usual = route(model.provider(kind="ollama"))
    own = route(model.provider(kind="ollama", options={"reasoning_effort": "low"}), prompt_tokens=6000)
    usual.ask(), own.ask()
    assert [seen.body["reasoning_effort"] for seen in model.seen] == ["none", "low"]
    assert (usual.chains.prompt_tokens, own.chains.prompt_tokens) == (1500, 6000)
    assert all(vendor.options.get("temperature") != 0 for vendor in vendors().values())


@both_wires
def test_thinking_tags_inside_a_reply_are_part_of_it(kind, model, route):
    model.usually = {"colour": "the <think>pale</think> blue <think>"}
    assert route(model.provider(kind=kind)).ask().value.colour == "the <think>pale</think> blue <think>"


def test_a_compatible_server_may_send_the_choices_alone(model, route):
    model.usually = Status(200, {"choices": [{"message": {"content": json.dumps(BLUE)}}]})
    assert route(model.provider()).ask().value.colour == "blue"


def test_a_filter_that_adds_its_reason_is_a_refusal(model, route):
    model.usually = Status(200, {"choices": [{"finish_reason": "content_filter: PROHIBITED_CONTENT"}]})
    with pytest.raises(Unusable, match="refused"):
        route(model.provider(kind="gemini")).ask()


@both_wires
def test_a_huge_reply_is_not_read(kind, model, route):
    model.usually = {"colour": "b" * (9 << 20)}
    with pytest.raises(Unavailable, match="connection broke"):
        route(model.provider(kind=kind), retries=0).ask()


@both_wires
def test_a_server_that_is_down_is_named(kind, model, route):
    model.stop()
    with pytest.raises(Unavailable, match=f"cannot connect to {model.url}"):
        route(model.provider(kind=kind), retries=0).ask()


def test_the_users_output_settings_go_beside_the_schema(model, route):
    route(model.provider(kind="anthropic", options={"output_config": {"effort": "low"}})).ask()
    assert model.seen[0].body["output_config"]["effort"] == "low"
    assert model.seen[0].schema["required"] == ["colour"]


@both_wires
def test_without_schemas_the_one_system_message_describes_the_shape(kind, model, route):
    model.script = [bad_request("json_schema is not supported"), BLUE]
    assert route(model.provider(kind=kind)).ask().value.colour == "blue"
    assert model.seen[-1].schema is None
    assert '"required": ["colour"]' in model.seen[-1].system
    assert model.seen[-1].data == {"thing": "sky"}


def test_a_caller_may_be_running_an_event_loop(model, route):
    async def ask():
        return route(model.provider()).ask()

    assert asyncio.run(ask()).model == "p0:m"


def test_a_reply_that_was_all_thinking_names_the_setting(model, route):
    model.usually = Text("", "length")
    with pytest.raises(Unusable, match="reasoning_tokens"):
        route(model.provider()).ask()


@pytest.mark.parametrize(
    ("text", "kept"),
    [("many words " * 3000, 2050), ("7" * 4200, 2051), ("雨" * 4200, 4096), ("many words " * 4000, 3002)],
    ids=["prose", "digits", "ideographs", "odd context"],
)
def test_a_prompt_that_the_server_cut_is_too_long_and_its_reply_is_not_kept(text, kept, model, route):
    model.usually = Text(json.dumps(BLUE), prompt_tokens=kept)
    router = route(model.provider())
    for _ in range(2):
        with pytest.raises(Unusable, match="OLLAMA_CONTEXT_LENGTH") as raised:
            router.ask(text)
        assert raised.value.divisible
    assert len(model.seen) == 3


@pytest.mark.parametrize(("counts", "words"), [((2050, 2066), 2000), ((700, 3020), 3000), ((3500,), 3000)])
def test_a_count_that_is_round_by_chance_or_lowered_by_a_cache_is_no_cut(counts, words, model, route):
    model.script = [Text(json.dumps(BLUE), prompt_tokens=count) for count in counts]
    assert route(model.provider()).ask("word " * words).value.colour == "blue"
    assert len(model.seen) == len(counts)


def test_closing_does_not_wait_for_a_call_under_way_and_ends_its_retries(model, route):
    model.usually = HANG
    router = route(model.provider())
    with ThreadPoolExecutor(1) as pool:
        asking = pool.submit(router.ask)
        while not model.seen and not asking.done():
            time.sleep(0.01)
        router.close()
        assert asking.exception(timeout=10)
    assert len(model.seen) == 1
