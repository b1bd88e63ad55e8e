"""`PasswordMeterMiddleware` with Django's caches and its Content Security Policy."""

import re
from importlib import import_module

import pytest
from django.core.cache import cache
from django.template.response import TemplateResponse
from django.test import Client
from django.urls import include, path
from django.views.decorators.cache import cache_page

from meter.adapters.django.checks import METER_MIDDLEWARE

CSP_MIDDLEWARE = "django.middleware.csp.ContentSecurityPolicyMiddleware"
TEMPLATES = {
    "form": "{{ form }}",
    "tag": "{% load pwdist %}{% password_meter form.new_password1 %}",
    "text": "No form is rendered here.",
}


def render_page(request, template):
    """Render a reset form, for the user that the query names."""
    forms = import_module("django.contrib.auth.forms")  # needs the apps to be loaded
    user = forms.User.objects.filter(username=request.GET.get("user")).first()
    return TemplateResponse(request, template, {"form": forms.SetPasswordForm(user)})


def serve_empty_list(request):
    from rest_framework import decorators, response  # reads the settings

    return decorators.api_view()(lambda _: response.Response([]))(request)


@pytest.fixture(params=["cache_page", "site-wide"])
def make_client(request, configure_django):
    """Return a factory of clients for a site with an empty cache and the given middleware."""

    def create_client(*middleware):
        is_site_wide = request.param == "site-wide"
        decorate = (lambda view: view) if is_site_wide else cache_page(60)
        if is_site_wide:
            update_middleware, fetch_middleware = (
                f"django.middleware.cache.{name}CacheMiddleware" for name in ("Update", "FetchFrom")
            )
            middleware = update_middleware, *middleware, fetch_middleware
        options = {
            "loaders": [("django.template.loaders.locmem.Loader", TEMPLATES)],
            "libraries": {"pwdist": "meter.adapters.django.templatetags.pwdist"},
        }
        configure_django(
            MIDDLEWARE=middleware,
            ROOT_URLCONF=(
                path("pwdist/", include("meter.adapters.django.urls")),
                path("api", decorate(serve_empty_list)),
                path("<template>", decorate(render_page)),
            ),
            SECURE_CSP={"script-src": [import_module("django.utils.csp").CSP.NONCE]},
            TEMPLATES=[
                {"BACKEND": "django.template.backends.django.DjangoTemplates", "OPTIONS": options}
            ],
        )
        cache.clear()
        return Client()

    return create_client


@pytest.mark.parametrize("url", ["/text", "/api"])
def test_page_without_a_password_form_is_unchanged_on_cache_miss_and_hit(make_client, url):
    def fetch_miss_and_hit(*middleware):
        client = make_client(CSP_MIDDLEWARE, *middleware)
        miss, hit = client.get(url), client.get(url)
        assert ("Age" in miss, "Age" in hit) == (False, True)
        return [
            (r.status_code, r.content, [h for h in r.items() if h[0] not in ("Age", "Expires")])
            for r in (miss, hit)
        ]

    assert fetch_miss_and_hit(METER_MIDDLEWARE) == fetch_miss_and_hit()


def test_cached_form_has_one_widget(make_client):
    client = make_client(METER_MIDDLEWARE)
    miss, hit = client.get("/form"), client.get("/form")
    assert "Age" in hit
    assert miss.text.count("<password-meter") == hit.text.count("<password-meter") == 1


def test_form_with_user_inputs_is_not_cached(make_client, make_user):
    client, user = make_client(METER_MIDDLEWARE), make_user("any")
    assert user.email in client.get("/form?user=kim").text
    assert "Age" not in client.get("/form?user=kim")


@pytest.mark.parametrize("urls", [["/form", "/form"], ["/tag", "/tag?again"]])
def test_script_has_the_csp_nonce_of_each_response(make_client, urls):
    client, nonces = make_client(CSP_MIDDLEWARE, METER_MIDDLEWARE), set()
    for response in map(client.get, urls):
        (nonce,) = re.findall(r'<script [^>]*nonce="([^"]+)"', response.text)
        assert f"'nonce-{nonce}'" in response["Content-Security-Policy"]
        nonces.add(nonce)
    assert len(nonces) == 2
