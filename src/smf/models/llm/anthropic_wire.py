"""Anthropic's Messages API."""

import anthropic
import httpx2
from anthropic.types import OutputConfigParam
from pydantic import BaseModel

from smf.models.llm.faults import Fault, Kind, from_status
from smf.models.llm.providers import Provider
from smf.models.llm.wire import Call, Completion, envelope, timeout_of, unreachable

_BAD_ENDINGS = {
    "refusal": (Kind.REFUSED, "it refused the request"),
    "max_tokens": (Kind.TOO_LONG, "its reply was cut off"),
    "model_context_window_exceeded": (Kind.TOO_LONG, "its reply was cut off"),
    "schema_enforcement_failed": (Kind.MALFORMED, "its reply did not fit the schema"),
}


class _Block(BaseModel):
    type: str
    text: str = ""


class _Usage(BaseModel):
    input_tokens: int = 0
    output_tokens: int = 0


class _Reply(BaseModel):
    content: list[_Block]
    stop_reason: str | None = None
    usage: _Usage = _Usage()


class AnthropicWire:
    def __init__(self, provider: Provider, connection: httpx2.Client) -> None:
        self._provider = provider
        # The connection adds the key. Given none, the client would look for credentials on the disk.
        self._client = anthropic.Anthropic(
            api_key="unused",
            base_url=provider.base_url.removesuffix("/v1"),
            max_retries=0,
            http_client=connection,
            open_telemetry=False,
        )

    def complete(self, call: Call) -> Completion:
        options = dict(self._provider.options)
        output: OutputConfigParam = options.pop("output_config", {})
        if call.dialect.holding == "schema":
            output = {**output, "format": {"type": "json_schema", "schema": call.schema}}
        try:
            response = self._client.messages.with_raw_response.create(
                model=self._provider.model,
                system=call.system,
                messages=[{"role": "user", "content": call.user}],
                max_tokens=call.longest_reply,
                output_config=output or anthropic.omit,
                extra_body=options,
                timeout=timeout_of(self._provider),
            )
            body = response.http_response.read()
        except anthropic.APIStatusError as error:
            raise from_status(error.status_code, error.response.headers, error.body) from None
        except (anthropic.APIConnectionError, httpx2.HTTPError) as error:
            raise unreachable(self._provider, error) from None
        reply = envelope(body, _Reply)
        text = "".join(block.text for block in reply.content if block.type == "text")
        ending = _BAD_ENDINGS.get(reply.stop_reason or "")
        return Completion(
            text, reply.usage.input_tokens, reply.usage.output_tokens, Fault(*ending) if ending else None
        )
