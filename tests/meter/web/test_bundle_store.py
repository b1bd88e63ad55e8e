"""The bundle's route, in each supported framework."""

import gc
import json
import weakref
from concurrent.futures import ThreadPoolExecutor

import pytest

from meter import Meter
from meter.web.bundle_store import BundleStore
from meter.wording.renderer import HostLocale
from meter.wording.texts import REASONS

URL = "/pwdist/v1/bundle"


@pytest.fixture(scope="module")
def default_bundle():
    return Meter.default().build_bundle()


@pytest.fixture
def built_meters(monkeypatch):
    """Replace the build with a quick one, and return a weak reference to each meter that ran it."""
    references = []

    def build_bundle(meter, **_):
        references.append(weakref.ref(meter))
        return {"index.js": b"index", "model.js": b"model"}

    monkeypatch.setattr(Meter, "build_bundle", build_bundle)
    return references


def parse_messages(source):
    return json.loads(source.partition("export default ")[2].rstrip(";\n"))


def test_modules_are_compressed_revalidated_and_without_site_words(make_client, default_bundle):
    client = make_client()
    for name, expected in default_bundle.items():
        response = client.get(f"{URL}/locale=en/{name}")
        assert response.content == expected
        assert response.headers["Content-Type"].startswith("text/javascript")
        assert response.headers["Content-Encoding"] == "gzip"
        assert response.headers["Cache-Control"] == "no-cache"
        repeated = client.get(response.url, headers={"If-None-Match": response.headers["ETag"]})
        assert (repeated.status_code, repeated.content) == (304, b"")


@pytest.mark.parametrize("make_client", ["flask", "django", "fastapi"], indirect=True)
def test_publish_words_includes_site_words(make_client, default_bundle):
    model = make_client(publish_words=True).get(f"{URL}/locale=/model.js").content
    assert model != default_bundle["model.js"]


def test_policy_word_lists_are_withheld(default_bundle):
    meter = Meter.default(word_list=["vexmundo"], policy={"site_words": ["zorblat"]})
    module = BundleStore(with_words=False).get_module(meter, "model.js", None)
    assert module.build_response({}.get).body == default_bundle["model.js"]


@pytest.mark.parametrize(
    ("options", "expected"),
    [("locale=de-CH&retry=1", "de"), ("locale=cy", "en"), ("locale=<!>", "en"), ("x", "en")],
)
def test_messages_default_to_the_negotiated_language(make_client, options, expected):
    messages = parse_messages(make_client().get(f"{URL}/{options}/messages.js").text)
    assert messages["defaultLanguage"].partition("-")[0] == expected
    assert messages["defaultLanguage"] in messages["languages"]


def test_messages_use_the_hosts_catalogue_for_an_unshipped_language():
    translations = {REASONS["too_short"][0]: "Rhy fyr."}
    locale = HostLocale("cy", lambda text: translations.get(text, text))
    module = BundleStore(with_words=False).get_module(Meter.default(), "messages.js", locale)
    messages = parse_messages(module.build_response({}.get).body.decode())
    assert "Rhy fyr." in str(messages["languages"][messages["defaultLanguage"]])


def test_only_a_request_for_a_module_builds_the_bundle(make_client, built_meters):
    client = make_client()
    client.get("/pwdist/widget.js")
    client.post("/pwdist/v1/strength", json={"password": "x"})
    assert client.get(f"{URL}/locale=/package.json").json()["code"] == "not_found"
    assert client.post(f"{URL}/locale=/index.js").status_code in (403, 405)
    assert built_meters == []
    assert client.get(f"{URL}/locale=/index.js").text == "index"


def test_bundle_is_built_once_and_does_not_retain_its_meter(built_meters):
    store, meter = BundleStore(with_words=False), Meter.default()
    with ThreadPoolExecutor(4) as pool:
        modules = set(pool.map(store.get_module, [meter] * 8, ["model.js"] * 8, [None] * 8))
    assert len(modules) == len(built_meters) == 1
    del meter
    gc.collect()
    assert built_meters[0]() is None
