"""Runs the fastapi-users recipe in docs/flask-fastapi.md."""

import re
from pathlib import Path
from types import ModuleType

import pytest
from fastapi.testclient import TestClient
from fastapi_users import manager
from fastapi_users.password import PasswordHelper
from pwdlib import PasswordHash
from pwdlib.hashers.argon2 import Argon2Hasher

PAGE_PATH = Path(__file__).parents[3] / "docs/flask-fastapi.md"
EMAIL = "xiomarq.velduzko@example.org"
OLD_PASSWORD = "vK8#qz2Lw!9xTd"
NEW_PASSWORD = "Jv7#rmpw-qz2x"


@pytest.fixture
def site(monkeypatch):
    fast_hasher = PasswordHash([Argon2Hasher(time_cost=1, memory_cost=64)])
    monkeypatch.setattr(manager, "PasswordHelper", lambda: PasswordHelper(fast_hasher))
    blocks = re.findall(r"^```python\n(.*?)^```", PAGE_PATH.read_text("utf-8"), re.M | re.S)
    (code,) = [block for block in blocks if "fastapi_users" in block]
    module = ModuleType("recipe")
    exec(code, vars(module))
    return module


@pytest.fixture
def client(site):
    client = TestClient(site.app)
    assert (
        client.post("/register", json={"email": EMAIL, "password": OLD_PASSWORD}).status_code == 201
    )
    client.headers["Authorization"] = (
        f"Bearer {log_in(client, OLD_PASSWORD).json()['access_token']}"
    )
    return client


def log_in(client, password):
    return client.post("/login", data={"username": EMAIL, "password": password})


def assert_refused(response):
    assert response.status_code == 400
    assert response.json()["detail"]["code"].endswith("INVALID_PASSWORD")
    assert response.json()["detail"]["reason"]


def test_registration_refuses_weak_passwords(site):
    client = TestClient(site.app)
    for password in "dragon12", EMAIL, "XiomarqVelduzko":
        assert_refused(client.post("/register", json={"email": EMAIL, "password": password}))
    response = client.post("/register", json={"password": OLD_PASSWORD})
    assert response.status_code == 422
    assert OLD_PASSWORD not in response.text


def test_update_refuses_old_password_and_user_inputs(client):
    for form in [
        {"password": OLD_PASSWORD},
        {"password": EMAIL},
        {"password": OLD_PASSWORD, "old_password": OLD_PASSWORD},
        {"password": OLD_PASSWORD, "old_password": "wrong"},
        {"password": f"{OLD_PASSWORD}1", "old_password": OLD_PASSWORD},
        {"password": "ZorblaxQuenvit", "email": "zorblax.quenvit@example.org"},
    ]:
        assert_refused(client.patch("/users/me", json=form))
    assert client.patch(
        "/users/me", json={"password": NEW_PASSWORD, "old_password": OLD_PASSWORD}
    ).is_success
    assert log_in(client, NEW_PASSWORD).is_success


def test_update_stores_no_old_password(site, client):
    assert client.patch(
        "/users/me", json={"password": NEW_PASSWORD, "old_password": OLD_PASSWORD}
    ).is_success
    assert OLD_PASSWORD not in repr(site.Users.rows)


def test_reset_refuses_current_and_weak_passwords(site, client):
    tokens = []

    async def record_token(_manager, _user, token, _request):
        tokens.append(token)

    site.UserManager.on_after_forgot_password = record_token
    client.post("/forgot-password", json={"email": EMAIL})
    for password in OLD_PASSWORD, EMAIL, "dragon12":
        form = {"token": tokens[0], "password": password}
        assert_refused(client.post("/reset-password", json=form))
    assert client.post(
        "/reset-password", json={"token": tokens[0], "password": NEW_PASSWORD}
    ).is_success
    assert log_in(client, NEW_PASSWORD).is_success
