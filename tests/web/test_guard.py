"""Host, Origin, tokens, sizes and rates."""

import pytest

from smf import BadInput
from smf.web.errors import Rejected
from smf.web.options import MOST_JSON_BYTES, Options
from smf.web.rates import RateLimit

NOTE = {"text": "The kiln fires on Mondays"}


def test_only_the_servers_own_names_are_answered(api):
    def status(host, path="/api/me"):
        return api.get(path, headers={"Host": host}).status_code

    assert {status(host) for host in ("localhost:1", "LOCALHOST", "[::1]:80", "127.0.0.1")} == {200}
    foreign = ("other.example", "localhost.other.example", "x@localhost", "192.0.2.1", "[", "localhost/x", "")
    assert {status(host, path) for host in foreign for path in ("/", "/api/me", "/mcp")} == {403}
    assert status("other.example", "/healthz") == 200


def test_a_shared_server_answers_to_its_names_and_to_addresses(memory, serve):
    client = serve(names=("memory.example",))(memory.create_token("Ada").token)
    statuses = {"memory.example": 200, "192.0.2.1:8737": 200, "other.example": 403}
    assert {host: client.get("/api/me", headers={"Host": host}).status_code for host in statuses} == statuses
    assert client.post("/api/remember", json=NOTE, headers={"Origin": "https://memory.example"}).is_success


def test_another_site_can_neither_read_nor_write(api):
    origins = ("https://other.example", "null", "http://127.0.0.1:1", f"{api.url}.other.example")
    for headers in (*({"Origin": origin} for origin in origins), {"Sec-Fetch-Site": "cross-site"}):
        assert api.get("/api/status", headers=headers).status_code == 403
        assert api.post("/api/remember", json=NOTE, headers=headers).status_code == 403
        assert api.post("/mcp", json={}, headers=headers).status_code == 403
    for kind in ("text/plain; charset=utf-8", "application/x-www-form-urlencoded", "Multipart/Form-Data", ""):
        sent = api.post("/api/imports?name=a.txt", content=b"Words", headers={"Content-Type": kind})
        assert sent.status_code == 415
    assert api.read("status")["entities"] == 0
    assert api.post("/api/remember", json=NOTE, headers={"Origin": api.url}).is_success


def test_a_proxy_in_front_of_an_open_server_is_refused(api):
    assert api.get("/api/status", headers={"X-Forwarded-For": "192.0.2.1"}).status_code == 403


def test_every_response_carries_the_security_policy(api):
    for path in ("/", "/entity/a/b", "/static/main.js", "/api/me", "/api/entity?ref=x", "/nothing"):
        headers = api.get(path).headers
        assert "default-src 'none'" in headers["Content-Security-Policy"]
        assert "unsafe" not in headers["Content-Security-Policy"]
        assert headers["X-Content-Type-Options"] == "nosniff"
        assert "Access-Control-Allow-Origin" not in headers
    assert api.get("/api/me").headers["Cache-Control"] == "no-store"


def test_only_the_pages_own_files_are_served(api):
    assert "Permission is hereby granted" in api.get("/static/vendor/cytoscape.LICENSE.txt").text
    for path in ("/static/%2e%2e/app.py", "/static/..%2fapp.py", "/static/%00", "/smf.toml"):
        assert api.get(path).status_code == 404


def test_a_body_over_the_limit_is_refused_whether_or_not_it_says_its_length(serve):
    api = serve(upload_megabytes=1)()
    api.upload("big.txt", b"word " * 300_000, 413)
    api.upload("big.txt", iter([b"word " * 100_000] * 3), 413)
    kind, spaces = {"Content-Type": "application/json"}, b" " * (MOST_JSON_BYTES + 1)
    for content in (spaces, iter([spaces])):
        assert api.post("/api/remember", content=content, headers=kind).status_code == 413
    assert api.read("status")["entities"] == 0


def test_one_tokens_flood_spares_the_others(memory, serve):
    ada, ben = (memory.create_token(name).token for name in ("Ada", "Ben"))
    client = serve(rate=0.2)
    flooding = client(ada)
    responses = [flooding.get("/api/me") for _ in range(6)]
    assert (responses[0].status_code, responses[-1].status_code) == (200, 429)
    assert int(responses[-1].headers["Retry-After"]) >= 1
    assert client(ben).read("me")["identity"] == "Ben"


def test_wrong_tokens_are_slowed_and_lock_nobody_out(memory, serve):
    token, client = memory.create_token("Ada").token, serve()
    mistaken = client("smf_mistyped")
    assert {mistaken.get("/api/me").status_code for _ in range(60)} == {401, 429}
    assert client(token).read("me")["identity"] == "Ada"


def test_a_bucket_refills_with_time():
    now = [0.0]
    limit = RateLimit(2, 2, lambda: now[0])
    for _ in range(2):
        limit.spend("ada")
    with pytest.raises(Rejected):
        limit.spend("ada")
    now[0] += 0.5
    limit.spend("ada")


def test_every_route_needs_a_token_once_others_can_reach_the_server(serve):
    nobody = serve(host="0.0.0.0")()
    paths = nobody.get("/openapi.json").json()["paths"]
    routes = [(method, path) for path in paths for method in paths[path] if path != "/healthz"]
    for method, path in [*routes, ("post", "/mcp"), ("post", "/mcp/")]:
        response = nobody.request(method, path)
        assert (response.status_code, response.headers["WWW-Authenticate"]) == (401, "Bearer")
    assert nobody.get("/healthz").json() == {"ok": True}
    assert nobody.head("/healthz").status_code == 200


@pytest.mark.parametrize(
    "shared", [{"host": "0.0.0.0"}, {"host": ""}, {"host": "::"}, {"names": ("a.example",)}]
)
def test_tokens_cannot_be_turned_off_on_a_shared_server(shared):
    with pytest.raises(BadInput):
        Options(tokens=False, **shared)


def test_the_first_token_closes_a_running_server_and_revoking_it_does_not_reopen_it(memory, serve):
    client = serve()
    nobody = client()
    assert nobody.read("me")["identity"] is None
    assert not nobody.get("/openapi.json").json()["security"]
    ada = client(memory.create_token("Ada").token)
    assert ada.read("me")["identity"] == "Ada"
    memory.revoke_token("Ada")
    ada.read("me", 401)
    nobody.read("me", 401)
    assert nobody.get("/openapi.json").json()["security"]


def test_a_damaged_token_file_lets_nobody_in_and_names_no_path(memory, serve, root):
    token, client = memory.create_token("Ada").token, serve()
    next(root.glob(".smf/*/tokens.json")).write_text("[1")
    assert str(root) not in str(client(token).read("me", 503))
    assert client().get("/api/me").status_code in (401, 503)
