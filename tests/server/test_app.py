import pytest

from meter import Meter
from pwdist_server.tokens import TokenSet

STRONG = "vK8#qz2Lw!9xTd"


@pytest.fixture
def make_client(make_service):
    return lambda **settings: make_service(**settings).test_client()


def test_page_has_strict_csp_and_no_store(make_client):
    headers = make_client().get("/").headers
    policy = headers["Content-Security-Policy"]
    assert policy.startswith("default-src 'none'")
    assert "frame-ancestors 'none'" in policy
    assert "unsafe" not in policy
    assert headers["Cache-Control"] == "no-store"


@pytest.mark.parametrize(
    ("form", "status"),
    [
        ({"password": STRONG}, 200),
        ({"password": "XiomarqVelduzko"}, 200),
        ({"password": "XiomarqVelduzko", "name": "Xiomarq Velduzko"}, 422),
        ({"password": "dragon12"}, 422),
        ({"password": STRONG * 100}, 422),
        ({"password": STRONG * 10_000}, 413),
        ({}, 422),
    ],
)
def test_form_post_enforces_policy_without_echoing_password_or_setting_cookie(
    make_client, form, status
):
    response = make_client().post("/", data=form)
    assert response.status_code == status
    assert form.get("password", STRONG) not in response.text
    assert "Set-Cookie" not in response.headers


def test_form_post_shares_rate_limit_with_endpoint(make_client):
    client = make_client(rate_limit="1/hour")
    assert client.post("/v1/strength", json={"password": STRONG}).status_code == 200
    assert client.post("/", data={"password": STRONG}).status_code == 429


def test_routing_errors_return_problem_documents(make_client):
    missing, wrong_method = make_client().get("/nowhere"), make_client().delete("/healthz")
    assert (missing.json["status"], wrong_method.json["status"]) == (404, 405)
    assert missing.mimetype == wrong_method.mimetype == "application/problem+json"
    assert "GET" in wrong_method.headers["Allow"]


def test_page_exception_is_logged_without_its_message(make_client, monkeypatch, caplog):
    monkeypatch.setattr(Meter, "check", lambda _meter, password, *_, **__: {}[password])
    assert make_client().post("/", data={"password": STRONG}).json["status"] == 500
    assert "KeyError" in caplog.text
    assert STRONG not in caplog.text


def test_with_page_false_disables_page_and_static_files(make_client):
    client = make_client(with_page=False)
    statuses = [client.get(url).status_code for url in ("/", "/static/page.js", "/widget.js")]
    assert statuses == [404, 404, 200]


def test_only_the_local_scoring_page_allows_webassembly(make_client):
    client = make_client(rate_limit="1/hour")
    default_policy = client.get("/").headers["Content-Security-Policy"]
    expected = default_policy.replace("script-src 'self'", "script-src 'self' 'wasm-unsafe-eval'")
    for method, status in ("GET", 200), ("POST", 422), ("POST", 429):
        response = client.open("/?scoring=local&lang=de", method=method)
        assert response.status_code == status
        assert response.headers["Content-Security-Policy"] == expected != default_policy
        assert 'scoring="local"' in response.text
        assert 'action="./?lang=de&amp;scoring=local"' in response.text


def test_page_with_unknown_scoring_is_not_found(make_client):
    assert make_client().get("/?scoring=Local").status_code == 404


def test_bundle_requires_a_token_if_the_endpoint_does(make_client):
    token, url = "0123456789abcdef" * 2, "/v1/bundle/locale=/messages.js"
    client = make_client(tokens=TokenSet([token], required=True))
    assert client.get(url).status_code == 401
    assert client.get(url, headers={"Authorization": f"Bearer {token}"}).status_code == 200
    assert make_client(tokens=TokenSet([token])).get(url).status_code == 200


@pytest.mark.parametrize("name", ["staff", ""])
def test_bundle_of_unknown_policy_is_not_found(make_client, name):
    assert make_client().get(f"/v1/bundle/policy={name}/index.js").json["code"] == "not_found"
