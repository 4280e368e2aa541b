"""Chat Completions, as OpenAI, Gemini, Groq, Cerebras and local servers speak it."""

from typing import Any

import httpx2
import openai
from openai.types.chat.completion_create_params import ResponseFormat
from pydantic import BaseModel, Field

from smf.models.llm.faults import Fault, Kind, from_status
from smf.models.llm.providers import Provider
from smf.models.llm.wire import Call, Completion, envelope, timeout_of, unreachable


class _Message(BaseModel):
    content: str | list[dict[str, Any]] | None = None
    refusal: str | None = None

    @property
    def text(self) -> str:
        if isinstance(self.content, list):
            return "".join(str(part.get("text", "")) for part in self.content if part.get("type") == "text")
        return self.content or ""


class _Choice(BaseModel):
    message: _Message | None = None
    finish_reason: str | None = None


class _Usage(BaseModel):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None


class _Reply(BaseModel):
    choices: list[_Choice] = Field(min_length=1)
    usage: _Usage | None = None


class OpenAIWire:
    def __init__(self, provider: Provider, connection: httpx2.Client) -> None:
        self._provider = provider
        # The connection adds the key. Given none, the client would look for OpenAI's own.
        self._client = openai.OpenAI(
            api_key="unused",
            base_url=provider.base_url,
            timeout=timeout_of(provider),
            max_retries=0,
            http_client=connection,
        )

    def complete(self, call: Call) -> Completion:
        provider, dialect = self._provider, call.dialect
        try:
            response = self._client.chat.completions.with_raw_response.create(
                model=provider.model,
                messages=[{"role": "system", "content": call.system}, {"role": "user", "content": call.user}],
                response_format=_format(call),
                extra_body={dialect.cap_names[0]: call.longest_reply, **dialect.defaults, **provider.options},
            )
        except openai.APIStatusError as error:
            raise from_status(error.status_code, error.response.headers, error.body) from None
        except (openai.APIConnectionError, httpx2.HTTPError) as error:
            raise unreachable(provider, error) from None
        reply = envelope(response.http_response.content, _Reply)
        choice, usage = reply.choices[0], reply.usage or _Usage()
        text = choice.message.text if choice.message else ""
        return Completion(text, usage.prompt_tokens or 0, usage.completion_tokens or 0, _fault(choice))


def _format(call: Call) -> ResponseFormat | openai.Omit:
    if call.dialect.holding == "schema":
        return {
            "type": "json_schema",
            "json_schema": {"name": call.name, "strict": True, "schema": call.schema},
        }
    return {"type": "json_object"} if call.dialect.holding == "json" else openai.omit


def _fault(choice: _Choice) -> Fault | None:
    reason = choice.finish_reason or ""
    if reason.startswith("content_filter") or (choice.message and choice.message.refusal):
        return Fault(Kind.REFUSED, "it refused the request")
    if reason != "length":
        return None
    if choice.message and choice.message.text:
        return Fault(Kind.TOO_LONG, "its reply was cut off")
    return Fault(Kind.TOO_LONG, "it was cut off while thinking; raise its `reasoning_tokens` in smf.toml")
