"""A loopback server that speaks Chat Completions and Messages, and fails in the ways that real ones do."""

import json
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
import tomlkit

EMPTY = {"string": "", "array": [], "number": 0, "boolean": False}


@dataclass
class Status:
    code: int
    body: object = field(default_factory=lambda: {"error": {"message": "Something broke"}})
    headers: dict = field(default_factory=dict)


@dataclass
class Text:
    """A reply's text, and why it ended: stop, length or refusal."""

    text: str
    ending: str = "stop"
    prompt_tokens: int = 100


HANG, DRIP, HALF_A_BODY = object(), object(), object()


@dataclass
class Seen:
    path: str
    headers: dict
    body: dict

    @property
    def is_anthropic(self):
        return self.path.endswith("/messages")

    @property
    def system(self):
        return _text_of(self.body["system"] if self.is_anthropic else self.body["messages"][0]["content"])

    @property
    def data(self):
        return json.loads(_text_of(self.body["messages"][-1]["content"]))

    @property
    def schema(self):
        if self.is_anthropic:
            return self.body.get("output_config", {}).get("format", {}).get("schema")
        return self.body.get("response_format", {}).get("json_schema", {}).get("schema")

    @property
    def task(self):
        return self.body.get("response_format", {}).get("json_schema", {}).get("name")


class FakeModel(ThreadingHTTPServer):
    """Replies come from `script` first, then from `tasks` by the prompt's name, then from `usually`."""

    daemon_threads = True
    request_queue_size = 64

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.seen, self.script, self.tasks = [], [], {}
        self.usually = lambda seen: nothing(seen.schema)
        self.closing = threading.Event()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def asked(self, task):
        return [seen for seen in self.seen if seen.task == task]

    @property
    def everything_sent(self):
        return json.dumps([seen.body for seen in self.seen], ensure_ascii=False)

    def stop(self):
        self.closing.set()
        self.shutdown()
        self.server_close()

    def provider(self, **settings):
        return {"base_url": f"{self.url}/v1", "model": "m", **settings}

    def serve(self, root, *, provider=None, **limits):
        """Name this server as a memory's only model."""
        configure(root, fast=["fake"], providers={"fake": self.provider(**provider or {})}, **limits)


def configure(root, **models):
    path = root / "smf.toml"
    settings = tomlkit.parse(path.read_text(encoding="utf-8"))
    settings["models"] = {"retries": 0, **models}
    path.write_text(tomlkit.dumps(settings), encoding="utf-8")


def nothing(schema):
    """The emptiest value that fits."""
    if "enum" in schema:
        return schema["enum"][-1]
    if schema["type"] == "object":
        return {name: nothing(part) for name, part in schema["properties"].items()}
    return EMPTY[schema["type"]]


@pytest.fixture
def fake_models():
    started = []
    yield lambda: started.append(FakeModel()) or started[-1]
    for server in started:
        server.stop()


@pytest.fixture
def model(fake_models):
    return fake_models()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        server = self.server
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        seen = Seen(self.path, {name.lower(): value for name, value in self.headers.items()}, body)
        server.seen.append(seen)
        reply = server.script.pop(0) if server.script else server.tasks.get(seen.task, server.usually)
        with suppress(ConnectionError):
            self._reply(seen, reply(seen) if callable(reply) else reply)

    def _reply(self, seen, reply):
        if reply is HANG:
            self.server.closing.wait(30)
        elif reply is HALF_A_BODY:
            self._send(200, b'{"choices": [{"mess', {"content-length": "500"})
        elif reply is DRIP:
            self._send(200, b"", {"content-length": "5000"})
            while not self.server.closing.is_set():
                self.wfile.write(b" ")
                time.sleep(0.02)
        elif isinstance(reply, Status):
            body = reply.body if isinstance(reply.body, bytes) else json.dumps(reply.body).encode()
            self._send(reply.code, body, reply.headers)
        else:
            text = reply if isinstance(reply, Text) else Text(json.dumps(reply))
            self._send(200, json.dumps((_message if seen.is_anthropic else _completion)(text)).encode(), {})

    def _send(self, code, body, headers):
        self.send_response(code)
        for name, value in {
            "content-type": "application/json",
            "content-length": len(body),
            **headers,
        }.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


def _text_of(content):
    return content if isinstance(content, str) else "".join(part["text"] for part in content)


def _completion(reply):
    refused = reply.ending == "refusal"
    message = {"content": None, "refusal": reply.text} if refused else {"content": reply.text}
    choice = {"index": 0, "message": {"role": "assistant", **message}}
    return {
        "id": "chatcmpl-1",
        "object": "chat.completion",
        "choices": [{**choice, "finish_reason": "stop" if refused else reply.ending}],
        "usage": {"prompt_tokens": reply.prompt_tokens, "completion_tokens": 10},
    }


def _message(reply):
    return {
        "id": "msg_1",
        "type": "message",
        "role": "assistant",
        "content": [
            {"type": "thinking", "thinking": "{", "signature": ""},
            {"type": "text", "text": reply.text},
        ],
        "stop_reason": {"stop": "end_turn", "length": "max_tokens", "refusal": "refusal"}[reply.ending],
        "usage": {"input_tokens": 100, "output_tokens": 10},
    }
