"""Tokens, named policies, batches, and access to the operator endpoints."""

import json

import pytest

from meter import Meter, Policy
from meter.policy.breaches.range_api import RangeApi, RangeCount
from meter.policy.rules import Rules
from pwdist_server.settings import load_named_policies
from pwdist_server.tokens import TokenSet

SINGLE, BATCH = "/v1/strength", "/v1/strength/batch"
STRONG = "vK8#qz2Lw!9xTd"  # one character below the nist preset's min_length
TOKEN, NEXT_TOKEN = "t0" * 16, "n1" * 16
TOKEN_HEADERS = {"Authorization": f"Bearer {TOKEN}"}
PROXY_HEADERS = {"X-Forwarded-For": "192.0.2.1"}


def post_for_status(client, headers=None, path=SINGLE, **body):
    return client.post(path, json=body or {"password": "x"}, headers=headers).status_code


def test_valid_token_bypasses_rate_limit_and_consumes_no_quota(make_service):
    client = make_service(rate_limit="2/hour", tokens=TokenSet([NEXT_TOKEN, TOKEN])).test_client()
    assert {post_for_status(client, TOKEN_HEADERS) for _ in range(5)} == {200}
    assert post_for_status(client, {"Authorization": f"bearer  {NEXT_TOKEN}"}) == 200
    assert post_for_status(client, TOKEN_HEADERS, BATCH, passwords=["x"] * 50) == 200
    assert [post_for_status(client) for _ in range(3)] == [200, 200, 429]


@pytest.mark.parametrize(
    "authorization", ["Bearer", f"Bearer {TOKEN}x", f"Bearer {TOKEN[:-1]}", "Bearer é"]
)
def test_invalid_token_returns_401(make_service, authorization):
    client = make_service(tokens=TokenSet([TOKEN])).test_client()
    for path in SINGLE, BATCH:
        response = client.post(
            path, json={"password": "x"}, headers={"Authorization": authorization}
        )
        assert (response.status_code, response.headers["WWW-Authenticate"]) == (401, "Bearer")


@pytest.mark.parametrize(("tokens", "header"), [([TOKEN], f"Basic {TOKEN}"), ([], "Bearer x")])
def test_unrelated_authorization_header_is_treated_as_anonymous(make_service, tokens, header):
    client = make_service(rate_limit="1/hour", tokens=TokenSet(tokens)).test_client()
    assert [post_for_status(client, {"Authorization": header}) for _ in range(2)] == [200, 429]


def test_required_token_applies_to_every_rating_route(make_service):
    client = make_service(tokens=TokenSet([TOKEN], required=True)).test_client()
    assert [post_for_status(client), post_for_status(client, path=BATCH, passwords=[])] == [
        401,
        401,
    ]
    assert client.post("/", data={"password": STRONG}).status_code == 404
    assert client.get("/metrics").status_code == 401
    assert client.get("/healthz").json == {"status": "ok"}
    assert (
        post_for_status(client, TOKEN_HEADERS)
        == client.get("/metrics", headers=TOKEN_HEADERS).status_code
        == 200
    )


def test_request_selects_policy_by_name_and_defaults_to_first(make_service, tmp_path):
    (tmp_path / "staff.toml").write_text(f'blocklist = ["{STRONG}"]')
    policies = load_named_policies(["nist", str(tmp_path / "staff.toml"), "default"])
    client = make_service(policies=policies).test_client()

    def get_feedback_codes(query="", **choice):
        single = client.post(SINGLE + query, json={"password": STRONG, **choice}).json
        batch = client.post(BATCH + query, json={"passwords": [STRONG], **choice}).json
        assert batch == {"results": [single]}
        return [item["code"] for item in single["feedback"]]

    assert get_feedback_codes() == get_feedback_codes(policy="nist") == ["too_short"]
    assert (
        get_feedback_codes(policy="staff") == get_feedback_codes("?policy=staff") == ["blocklisted"]
    )
    assert get_feedback_codes(policy="default") == []
    assert client.post("/", data={"password": STRONG}).status_code == 422


@pytest.mark.parametrize("name", ["high-value", "", None, ["default"], STRONG])
def test_unknown_policy_returns_422(make_service, name):
    client = make_service().test_client()
    for response in (
        client.post(SINGLE, json={"password": "x", "policy": name}),
        client.post(SINGLE, json={"password": "x"}, query_string={"policy": str(name)}),
    ):
        assert (response.status_code, response.json["code"]) == (422, "unknown_policy")
        assert STRONG not in response.text


def test_range_api_is_queried_only_on_submit_and_not_inline(make_service, monkeypatch):
    monkeypatch.setattr(RangeApi, "fetch_count", lambda _api, _password: RangeCount(7, None))
    app = make_service(policies={"default": Policy(range_api="http://127.0.0.1/range/")})
    client = app.test_client()
    assert client.post(SINGLE, json={"password": STRONG}).json["acceptable"]
    submitted = client.post(SINGLE, json={"password": STRONG, "submit": True}).json
    assert (submitted["acceptable"], submitted["range_api"]) == (False, "answered")
    assert post_for_status(client, password=STRONG, submit="false") == 422
    assert not app.runs_inline(SINGLE)


def test_batch_results_equal_meter_check_in_order(make_service):
    passwords = ["", "kimlarsen1", STRONG, "\ud800x", "e\u0301te", *map(str, range(995))]
    body = {"passwords": passwords, "user_inputs": ["Kim Larsen"]}
    results = make_service().test_client().post(BATCH, json=body).json["results"]
    meter = Meter.default()
    expected = [meter.check(password, ["Kim Larsen"]).to_dict() for password in passwords]
    assert results == json.loads(json.dumps(expected))


@pytest.mark.parametrize(
    ("body", "code", "expected_detail"),
    [
        ({"passwords": ["x"] * 1001}, "too_many_passwords", "1,000"),
        ({"passwords": ["x", STRONG * 100]}, "password_too_long", "passwords[1]"),
        ({"passwords": ["x", "y", None]}, "not_text", "passwords[2]"),
        ({"passwords": STRONG}, "invalid_request", "passwords"),
        ({"passwords": [], "password": STRONG}, "invalid_request", "passwords"),
        ({"passwords": ["x"], "userInputs": [STRONG]}, "invalid_request", "passwords"),
        ({"passwords": ["x"], "submit": True}, "invalid_request", "passwords"),
        ({"passwords": [], "user_inputs": [None]}, "not_text", "user input"),
        ([STRONG], "invalid_request", "passwords"),
    ],
)
def test_invalid_batch_returns_422(make_service, body, code, expected_detail):
    response = make_service().test_client().post(BATCH, json=body)
    assert (response.status_code, response.json["code"]) == (422, code)
    assert expected_detail in response.json["detail"]
    assert STRONG not in response.text


def test_batch_parses_user_inputs_independently_of_size(make_service, monkeypatch):
    client = make_service(policies={"asvs": Policy(refuse_context_words=True)}).test_client()
    calls, index_user_words = [], Rules.index_user_words
    monkeypatch.setattr(
        Rules, "index_user_words", lambda *args: calls.append(args) or index_user_words(*args)
    )
    body = {"passwords": [f"{STRONG}larsen"] * 50, "user_inputs": ["Kim Larsen"]}
    results = client.post(BATCH, json=body).json["results"]
    assert [result["acceptable"] for result in results] == [False] * 50
    assert 1 <= len(calls) <= 2


def test_batch_consumes_quota_per_password(make_service):
    client = make_service(rate_limit="10/hour").test_client()
    assert "at most 10 " in client.post(BATCH, json={"passwords": ["x"] * 11}).json["detail"]
    assert post_for_status(client, path=BATCH, passwords=["x"] * 8) == 200
    assert [post_for_status(client), post_for_status(client)] == [200, 429]

    client = make_service(rate_limit="10/hour").test_client()
    assert [post_for_status(client, path=BATCH, passwords=["x"] * 6) for _ in range(2)] == [
        200,
        429,
    ]


def test_verdicts_are_counted_per_policy(make_service, parse_samples):
    client = make_service(policies=load_named_policies(["default", "nist"])).test_client()
    post_for_status(client, password=STRONG)
    post_for_status(client, password=STRONG, policy="nist")
    post_for_status(client, path=BATCH, passwords=[STRONG, "x", "y"])
    metrics = parse_samples(client.get("/metrics").text)
    assert {
        key[1:]: value for key, value in metrics.items() if key[0] == "pwdist_ratings_total"
    } == {
        ("default", "accepted"): 2,
        ("default", "refused"): 2,
        ("nist", "accepted"): 0,
        ("nist", "refused"): 1,
    }


def test_proxied_request_requires_token_for_metrics_and_model_state(make_service):
    client = make_service(tokens=TokenSet([TOKEN])).test_client()
    for public in PROXY_HEADERS, {"Forwarded": "for=192.0.2.1"}, {"X-Real-IP": "192.0.2.1"}:
        assert client.get("/metrics", headers=public).status_code == 404
        assert client.get("/healthz", headers=public).json == {"status": "ok"}
    for operator in {}, PROXY_HEADERS | TOKEN_HEADERS:
        assert (
            'pwdist_model_workers{id="default"} 1' in client.get("/metrics", headers=operator).text
        )
        assert client.get("/healthz", headers=operator).json["model"]["id"] == "default"
