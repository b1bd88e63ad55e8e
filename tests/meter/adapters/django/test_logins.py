"""`LoginCheckMiddleware`: login detection, the signal and the redirect."""

from base64 import b64encode
from importlib import import_module

import pytest
from asgiref.sync import async_to_sync
from django.contrib import auth
from django.core.wsgi import get_wsgi_application
from django.http import HttpResponse, JsonResponse
from django.test import AsyncClient, Client
from django.urls import NoReverseMatch, path

from meter import Meter
from meter.adapters.django.logins import weak_password

STRONG, WEAK = "vK8#qz2Lw!9xTd", "dragon12"
CREDENTIALS = {"username": "kim", "password": WEAK}


def log_in(request):
    if user := auth.authenticate(**request.POST.dict()):
        auth.login(request, user)
    return HttpResponse(status=200 if user else 403)


def log_in_async(request):
    async_to_sync(auth.alogin)(request, async_to_sync(auth.aauthenticate)(**request.POST.dict()))
    return HttpResponse()


def check_first_factor(request):
    request.session["pending"] = auth.authenticate(**request.POST.dict()).pk
    return JsonResponse({})


def check_second_factor(request):
    auth.login(request, auth.get_user_model().objects.get(pk=request.session["pending"]))
    return HttpResponse()


def check_password(request):
    return JsonResponse({"ok": auth.get_user_model().objects.get().check_password(WEAK)})


def confirm_password(request):
    return JsonResponse({"ok": bool(auth.authenticate(**request.POST.dict()))})


def refuse_login(request):
    """Authenticate without logging in, as the admin does for a user who is not staff."""
    assert auth.authenticate(**request.POST.dict())
    return HttpResponse("The form again")


def change_password(request):
    assert request.user.check_password(request.POST["password"])
    request.user.set_password(STRONG)
    request.user.save()
    auth.login(request, request.user)
    return HttpResponse()


def get_with_basic_auth(request):
    from rest_framework import authentication, permissions, views  # reads the settings

    class View(views.APIView):
        authentication_classes = (authentication.BasicAuthentication,)
        permission_classes = (permissions.IsAuthenticated,)

        def get(self, _request):
            return JsonResponse({})

    return View.as_view()(request)


def issue_jwt(request):
    return import_module("rest_framework_simplejwt.views").token_obtain_pair(request)


@pytest.fixture
def signals(configure_django):
    """The `weak_password` signals of a site that has `LoginCheckMiddleware`."""
    views = [
        *(log_in, log_in_async, check_first_factor, check_second_factor, check_password),
        *(confirm_password, refuse_login, change_password, get_with_basic_auth, issue_jwt),
    ]
    configure_django(
        ROOT_URLCONF=(*(path(v.__name__, v) for v in views), path("", lambda _: HttpResponse())),
        MIDDLEWARE=[
            "django.contrib.sessions.middleware.SessionMiddleware",
            "django.contrib.auth.middleware.AuthenticationMiddleware",
            "meter.adapters.django.logins.LoginCheckMiddleware",
        ],
        PWDIST_CHANGE_URL="/change",
    )
    received = []

    def record_signal(user, codes, **_):
        received.append((user.username, codes))
        raise RuntimeError("a receiver's failure must not fail the login")

    weak_password.connect(record_signal)
    yield received
    weak_password.disconnect(record_signal)


def post_credentials(view, password=WEAK):
    client = Client()
    assert client.post(f"/{view}", CREDENTIALS | {"password": password}).status_code == 200
    return client


@pytest.mark.parametrize("view", ["log_in", "log_in_async"])
def test_weak_login_is_reported_and_redirected_once(signals, make_user, view):
    make_user(WEAK)
    client = post_credentials(view)
    assert client.get("/", HTTP_ACCEPT="application/json").status_code == 200
    assert client.get("/").url == "/change"
    assert client.get("/").status_code == 200
    assert signals == [("kim", [item.code for item in Meter.default().check(WEAK).feedback])]
    client.post(f"/{view}", CREDENTIALS)
    assert len(signals) == 2


def test_strong_login_is_not_reported(signals, make_user):
    make_user(STRONG)
    assert post_credentials("log_in", STRONG).get("/").status_code == 200
    assert signals == []


def test_signal_and_redirect_are_deferred_until_the_second_factor(signals, make_user):
    make_user(WEAK)
    client = post_credentials("check_first_factor")
    assert (client.get("/").status_code, signals) == (200, [])
    client.post("/check_second_factor")
    assert (client.get("/").url, len(signals)) == ("/change", 1)
    client.post("/check_second_factor")
    assert len(signals) == 1


def test_jwt_login_is_reported_without_creating_a_session(signals, make_user, configure_django):
    configure_django(SECRET_KEY="k" * 32)
    make_user(WEAK)
    assert not post_credentials("issue_jwt").cookies
    assert len(signals) == 1


def test_failed_login_is_not_reported(signals, make_user):
    user = make_user(WEAK)
    assert Client().post("/log_in", CREDENTIALS | {"password": "wrong"}).status_code == 403
    post_credentials("refuse_login")
    user.is_active = False
    user.save()
    assert Client().post("/log_in", CREDENTIALS).status_code == 403
    assert signals == []


def test_password_check_without_a_login_is_not_reported(signals, make_user):
    make_user(WEAK)
    post_credentials("check_password")
    basic_auth_headers = {"Authorization": f"Basic {b64encode(f'kim:{WEAK}'.encode()).decode()}"}
    response = Client().get("/get_with_basic_auth", headers=basic_auth_headers)
    assert (response.status_code, signals) == (200, [])
    client = post_credentials("log_in")
    assert client.get("/").url == "/change"
    for view in "check_password", "confirm_password":
        assert client.post(f"/{view}", CREDENTIALS).json() == {"ok": True}
    assert (client.get("/").status_code, len(signals)) == (200, 1)


def test_password_change_cancels_the_redirect(signals, make_user):
    make_user(WEAK)
    client = post_credentials("log_in")
    client.post("/change_password", {"password": WEAK})
    assert (client.get("/").status_code, len(signals)) == (200, 1)


def test_report_only_sends_the_signal_and_does_not_redirect(signals, make_user, configure_django):
    configure_django({"report_only": True})
    make_user(WEAK)
    assert (post_credentials("log_in").get("/").status_code, len(signals)) == (200, 1)


def test_asgi_login_is_reported_and_redirected(signals, make_user):
    make_user(WEAK)
    client = AsyncClient()
    async_to_sync(client.post)("/log_in", CREDENTIALS)
    assert (async_to_sync(client.get)("/").url, len(signals)) == ("/change", 1)


@pytest.mark.parametrize("engine", ["signed_cookies", "cache"])
def test_unrelated_pages_get_no_vary_header_or_cookie(signals, make_user, configure_django, engine):
    configure_django(SESSION_ENGINE=f"django.contrib.sessions.backends.{engine}")
    make_user(STRONG)
    expired_client = Client(HTTP_COOKIE=f"sessionid={'x' * 32}")
    for client in Client(), expired_client, post_credentials("log_in", STRONG):
        response = client.get("/")
        assert (response.get("Vary"), dict(response.cookies)) == (None, {})


def test_meter_exception_does_not_fail_the_login(signals, make_user, monkeypatch, caplog):
    make_user(WEAK)
    monkeypatch.setattr(Meter, "check", lambda _meter, password, _inputs, **_: {}[password])
    post_credentials("log_in")
    assert "KeyError" in caplog.text
    assert WEAK not in caplog.text


def test_invalid_change_url_fails_at_start_up(signals, configure_django):
    configure_django(PWDIST_CHANGE_URL="nowhere")
    with pytest.raises(NoReverseMatch):
        get_wsgi_application()
