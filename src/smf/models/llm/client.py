"""Making one call to one provider, through pydantic-ai.

pydantic-ai words the request for the vendor and reads the reply. This module gives it a connection that
sends one key to one address, and turns whatever goes wrong into a `Fault`.
"""

from collections.abc import AsyncIterator
from contextlib import ExitStack
from typing import Any

import anyio
import httpx2
from anyio.from_thread import start_blocking_portal
from pydantic_ai import (
    ModelAPIError,
    ModelHTTPError,
    ModelProfile,
    ModelRequest,
    ModelResponse,
    ModelSettings,
    TextPart,
)
from pydantic_ai.direct import model_request
from pydantic_ai.exceptions import ModelConnectionError, ModelTimeoutError
from pydantic_ai.models import Model, ModelRequestParameters
from pydantic_ai.output import OutputObjectDefinition

from smf.models.llm.faults import Fault, Kind, from_status
from smf.models.llm.prompts import Call, Completion
from smf.models.llm.providers import Provider

_LONGEST_CONNECT = 10
_LARGEST_BODY = 8 << 20
_PLAIN_HEADERS = {"host", "accept", "content-type", "content-length", "user-agent", "anthropic-version"}
# The connection adds the real key. Given none, a vendor's client would look for that vendor's own.
_PLACEHOLDER_KEY = "unused"
# Later versions of Anthropic's API refuse these options.
_SAMPLING = {"temperature", "top_p", "top_k"}
_VERSION_WITH_SAMPLING = {"anthropic-version": "2023-06-01"}
# pydantic-ai would cut `<think>` tags out of the middle of a reply, where they are part of a quotation.
_NO_THINKING_TAGS = ("\0<think>", "\0</think>")


class Client:
    """Any thread may call it. pydantic-ai is asynchronous, so the calls run in an event loop of its own."""

    def __init__(self, provider: Provider) -> None:
        self._provider = provider
        # Each vendor's client takes a second or so to import, so only the one in use is.
        model_for = _anthropic_model if provider.vendor.wire == "anthropic" else _chat_model
        try:
            self._http = _connection(provider)
            self._model = model_for(provider, self._http)
        except (ImportError, OSError, ValueError, httpx2.InvalidURL) as error:
            raise Fault(Kind.REJECTED, f"its client cannot start ({error})") from None
        self._running = ExitStack()
        self._loop = self._running.enter_context(start_blocking_portal())
        self._running.callback(self._loop.call, self._loop.stop, True)
        self._running.callback(self._loop.call, self._http.aclose)

    def complete(self, call: Call) -> Completion:
        """Raises `Fault`."""
        try:
            response = self._loop.call(self._request, call)
        except (ModelAPIError, TimeoutError) as error:
            raise _fault_of_error(error, self._provider) from None
        except (AssertionError, AttributeError, LookupError, TypeError, ValueError):
            # The vendors' clients do not validate a reply, so JSON of another shape fails where it is read.
            raise Fault(Kind.OUTAGE, "what came back is not this API's reply") from None
        text = "".join(part.content for part in response.parts if isinstance(part, TextPart))
        usage = response.usage
        return Completion(text, usage.input_tokens, usage.output_tokens, _fault_of_ending(response, text))

    def close(self) -> None:
        """Calls that are still under way, as after Ctrl-C, are cancelled."""
        self._running.close()

    async def _request(self, call: Call) -> ModelResponse:
        messages = [ModelRequest.user_text_prompt(call.user, instructions=call.system)]
        # The connection's time-out is for each read, which a reply that drips would never meet.
        with anyio.fail_after(self._provider.timeout):
            return await model_request(
                self._model,
                messages,
                model_settings=_settings(call, self._provider),
                model_request_parameters=_output(call),
                instrument=False,
            )


def _connection(provider: Provider) -> httpx2.AsyncClient:
    """A connection that follows no redirect, and sends the key of this provider and no other secret."""
    key = provider.key()
    is_anthropic = provider.vendor.wire == "anthropic"
    credentials = {"x-api-key": key} if is_anthropic else {"authorization": f"Bearer {key}"}

    async def sending(request: httpx2.Request) -> None:
        # The vendors' clients add headers from the environment, which were meant for their own vendor.
        for name in set(request.headers) - _PLAIN_HEADERS:
            del request.headers[name]
        if key:
            request.headers.update(credentials)

    async def receiving(response: httpx2.Response) -> None:
        assert isinstance(response.stream, httpx2.AsyncByteStream)
        response.stream = _BoundedStream(response.stream)

    return httpx2.AsyncClient(
        timeout=httpx2.Timeout(provider.timeout, connect=min(provider.timeout, _LONGEST_CONNECT)),
        follow_redirects=False,
        trust_env=not provider.is_local,
        event_hooks={"request": [sending], "response": [receiving]},
    )


class _BoundedStream(httpx2.AsyncByteStream):
    """A reply's body, which fails instead of filling the memory."""

    def __init__(self, stream: httpx2.AsyncByteStream) -> None:
        self._stream = stream

    async def __aiter__(self) -> AsyncIterator[bytes]:
        size = 0
        async for chunk in self._stream:
            size += len(chunk)
            if size > _LARGEST_BODY:
                raise httpx2.ReadError("too large")
            yield chunk

    async def aclose(self) -> None:
        await self._stream.aclose()


def _anthropic_model(provider: Provider, connection: httpx2.AsyncClient) -> Model:
    from anthropic import AsyncAnthropic
    from pydantic_ai.models.anthropic import AnthropicModel
    from pydantic_ai.providers.anthropic import AnthropicProvider

    client = AsyncAnthropic(
        api_key=_PLACEHOLDER_KEY,
        base_url=provider.base_url.removesuffix("/v1"),
        max_retries=0,
        timeout=connection.timeout,
        http_client=connection,
        default_headers=_VERSION_WITH_SAMPLING if _SAMPLING & provider.options.keys() else None,
        open_telemetry=False,
    )
    return AnthropicModel(
        provider.model, provider=AnthropicProvider(anthropic_client=client), profile=_profile
    )


def _chat_model(provider: Provider, connection: httpx2.AsyncClient) -> Model:
    from openai import AsyncOpenAI
    from openai.types.chat import ChatCompletion
    from pydantic_ai.models.openai import LenientChatCompletion, OpenAIChatModel
    from pydantic_ai.providers.openai import OpenAIProvider

    class ChatModel(OpenAIChatModel):
        def validate_completion(self, response: ChatCompletion) -> LenientChatCompletion:
            return LenientChatCompletion.model_validate(_completed(response.model_dump(warnings=False)))

    client = AsyncOpenAI(
        api_key=_PLACEHOLDER_KEY,
        base_url=provider.base_url,
        max_retries=0,
        timeout=connection.timeout,
        http_client=connection,
    )
    return ChatModel(provider.model, provider=OpenAIProvider(openai_client=client), profile=_profile)


def _completed(reply: dict[str, Any]) -> dict[str, Any]:
    """Fill in the fields that smf has no use for, and that a compatible server may leave out."""
    counts = ("prompt_tokens", "completion_tokens", "total_tokens")
    usage = {name: (reply["usage"] or {}).get(name) or 0 for name in counts}
    choices = [
        {**choice, "index": 0, "message": {**(choice["message"] or {}), "role": "assistant"}}
        for choice in reply["choices"]
    ]
    return {
        "id": "",
        "object": "chat.completion",
        "created": 0,
        "model": "",
        "choices": choices,
        "usage": usage,
    }


def _profile(_: ModelProfile) -> ModelProfile:
    """Nothing is assumed from a model's name. The provider's own errors say what it cannot do."""
    return ModelProfile(
        supports_json_schema_output=True, supports_json_object_output=True, thinking_tags=_NO_THINKING_TAGS
    )


def _settings(call: Call, provider: Provider) -> ModelSettings:
    if provider.vendor.wire != "anthropic":
        return ModelSettings(extra_body={call.cap_name: call.longest_reply, **call.options})
    options = dict(call.options)
    if "output_config" in options and call.enforcement == "schema":
        # The user's table replaces the one that holds the schema, so it must hold the schema too.
        schema = {"format": {"type": "json_schema", "schema": call.schema}}
        options["output_config"] = {**options["output_config"], **schema}
    return ModelSettings(max_tokens=call.longest_reply, extra_body=options)


def _output(call: Call) -> ModelRequestParameters:
    if call.enforcement == "words":
        return ModelRequestParameters()
    return ModelRequestParameters(
        output_mode="native" if call.enforcement == "schema" else "prompted",
        output_object=OutputObjectDefinition(call.schema, name=call.name, strict=True),
        prompted_output_template=False,
    )


def _fault_of_error(error: Exception, provider: Provider) -> Fault:
    if isinstance(error, ModelHTTPError):
        return from_status(error.status_code, error.body, error.retry_after)
    if isinstance(error, TimeoutError | ModelTimeoutError):
        return Fault(Kind.HUNG, f"no reply within {provider.timeout:g} s")
    cause = error.__cause__
    if isinstance(error, ModelConnectionError):
        if cause and isinstance(cause.__cause__, httpx2.ConnectError):
            return Fault(Kind.OUTAGE, f"cannot connect to {provider.base_url}")
        return Fault(Kind.OUTAGE, "the connection broke")
    if redirect := getattr(cause, "status_code", None):
        return from_status(redirect, None, None)
    return Fault(Kind.OUTAGE, "what came back is not this API's reply")


def _fault_of_ending(response: ModelResponse, text: str) -> Fault | None:
    ending = response.finish_reason
    # Gemini adds its reason, as in "content_filter: PROHIBITED_CONTENT".
    stated = str((response.provider_details or {}).get("finish_reason"))
    if ending == "content_filter" or stated.startswith("content_filter"):
        return Fault(Kind.REFUSED, "it refused the request")
    if ending == "error":
        return Fault(Kind.MALFORMED, "its reply did not fit the schema")
    if ending != "length":
        return None
    if text:
        return Fault(Kind.TOO_LONG, "its reply was cut off")
    return Fault(Kind.TOO_LONG, "it was cut off while thinking; raise its `reasoning_tokens` in smf.toml")
