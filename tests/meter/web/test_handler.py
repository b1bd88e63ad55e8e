"""The strength endpoint's contract, tested in each supported framework."""

import json

import pytest

from meter import Meter

URL = "/pwdist/v1/strength"
JSON = {"Content-Type": "application/json"}
SECRET = "Zq7-canary-Vx"


def test_response_equals_meter_check(make_client):
    client, meter = make_client(), Meter.default(site_words=["zorblat"])
    for password in ["", "Zorblat2027!", "kimlarsen1", "\0", "\ud800x", "🔑" * 1024, "e\u0301te"]:
        body = json.dumps({"password": password, "user_inputs": ["Kim Larsen"]})
        response = client.post(URL, content=body, headers=JSON)
        expected = meter.check(password, ["Kim Larsen"]).to_dict()
        assert response.json() == json.loads(json.dumps(expected))
        assert response.headers["Cache-Control"] == "no-store"
        assert response.headers["Content-Type"] == "application/json"


def test_request_accepts_locale_and_old_password(make_client):
    client, options = make_client(), {"old_password": SECRET, "locale": "de-CH"}
    response = client.post(URL, json={"password": f"{SECRET}1", **options})
    assert response.json()["feedback"][0]["message"] == "Es beruht auf Ihrem bisherigen Passwort."
    for name in options:
        assert client.post(URL, json={"password": SECRET, name: ["de"]}).status_code == 422
    texts = client.get("/pwdist/v1/texts?locale=de-CH")
    assert texts.json()["label"] == "Passwortstärke"
    assert texts.headers["Access-Control-Allow-Origin"] == "*"


def test_null_field_bom_and_padded_body_are_accepted(make_client):
    client = make_client()
    expected = client.post(URL, json={"password": "été"}).json()
    for body, content_type in [
        ('{"password": "été", "user_inputs": null}'.encode(), "application/json"),
        ('{"password": "été"}'.encode("utf-8-sig"), "Application/JSON; charset=utf-8"),
        ('{"password": "été"}'.encode().ljust(64 * 1024), "application/json"),
    ]:
        response = client.post(URL, content=body, headers={"Content-Type": content_type})
        assert response.json() == expected


def test_invalid_request_returns_problem_document_without_request_data(make_client, caplog):
    client = make_client()
    for body, status, code in [
        (b"", 400, "invalid_json"),
        (b"[" * 60_000, 400, "invalid_json"),
        (b'{"password": "\xff"}', 400, "invalid_json"),
        (b'{"password": ' + b"9" * 9000 + b"}", 400, "invalid_json"),
        (f'{{"password": "{SECRET}'.encode(), 400, "invalid_json"),
        (SECRET, 422, "invalid_request"),
        ({}, 422, "invalid_request"),
        ({"password": [SECRET]}, 422, "invalid_request"),
        ({"password": "x", SECRET: 1}, 422, "invalid_request"),
        ({"password": SECRET, "userInputs": ["kim"]}, 422, "invalid_request"),
        ({"password": SECRET, "user_inputs": "kim"}, 422, "invalid_request"),
        ({"password": SECRET, "user_inputs": [None]}, 422, "not_text"),
        ({"password": SECRET.ljust(1025)}, 422, "password_too_long"),
        ({"password": SECRET, "user_inputs": ["k"] * 65}, 422, "too_many_user_inputs"),
        ({"password": SECRET, "user_inputs": ["k" * 1025]}, 422, "user_input_too_long"),
        (b'{"password": "x"}'.ljust(64 * 1024 + 1), 413, "body_too_large"),
    ]:
        content = body if isinstance(body, bytes) else json.dumps(body)
        response = client.post(URL, content=content, headers=JSON)
        assert (response.status_code, response.json()["code"]) == (status, code)
        assert response.json()["status"] == status
        assert response.headers["Content-Type"] == "application/problem+json"
        assert SECRET not in response.text
    assert SECRET not in caplog.text


def test_form_post_returns_415_and_get_returns_405(make_client):
    client = make_client()
    assert client.post(URL, data={"password": SECRET}).json()["status"] == 415
    response = client.get(URL, params={"password": SECRET})
    assert (response.json()["status"], response.headers["Allow"]) == (405, "POST, OPTIONS")


def test_exception_is_logged_without_its_message(make_client, monkeypatch, caplog):
    def raise_key_error(_meter, password, _user_inputs, **_options):
        raise KeyError(password)

    client = make_client()
    monkeypatch.setattr(Meter, "check", raise_key_error)
    response = client.post(URL, json={"password": SECRET})
    assert response.json()["code"] == "internal_error"
    assert "KeyError" in caplog.text
    assert SECRET not in caplog.text + response.text


def test_cors_is_disabled_by_default(make_client):
    response = make_client().options(URL, headers={"Origin": "https://www.example.org"})
    assert not [name for name in response.headers if name.startswith("access-control")]


def test_cors_allows_only_configured_origins(make_client):
    client = make_client(cors_origins=["https://WWW.example.org:443/"])
    allowed_origin, other_origin = (
        {"Origin": "https://www.example.org"},
        {"Origin": "https://example.net"},
    )
    preflight = client.options(URL, headers=allowed_origin)
    assert preflight.headers["Access-Control-Allow-Headers"] == "Content-Type"
    refused = client.post(URL, json={}, headers=allowed_origin)
    assert refused.headers["Access-Control-Allow-Origin"] == allowed_origin["Origin"]
    assert "Access-Control-Allow-Origin" not in client.options(URL, headers=other_origin).headers


@pytest.mark.parametrize(("hops", "statuses"), [(0, [200, 200, 429]), (1, [200, 200, 200])])
def test_rate_limit_trusts_forwarded_header_only_with_proxy_hops(make_client, hops, statuses):
    client = make_client(rate_limit="2/hour", proxy_hops=hops)
    responses = [
        client.post(URL, json={"password": "x"}, headers={"X-Forwarded-For": f"192.0.2.{index}"})
        for index in range(3)
    ]
    assert [response.status_code for response in responses] == statuses
    assert hops or 1 <= int(responses[-1].headers["Retry-After"]) <= 3600
