import gzip
from pathlib import Path

from meter import Meter
from meter.web.widget import get_script_response

BREACH_FILE = Path(__file__).parents[1] / "fixtures/breaches-1.pwb"


def test_bundle_holds_nothing_of_a_site_model_blocklist_or_breach_file(
    default_meter, site_meter, check_in_node
):
    secrets = ["xk7-Tarvo", "gravel onion trumpet velvet", "tarvo-387"]
    policy = {"blocklist": secrets[1:2], "breaches": BREACH_FILE, "range_api": "https://a.test/key"}
    private_meter = site_meter.with_policy(policy)
    codes = [private_meter.check(secret).feedback[0].code for secret in secrets]
    assert codes == ["common_password", "blocklisted", "breached"]
    bundle = private_meter.build_bundle()
    assert bundle == default_meter.build_bundle()  # so no byte depends on any of them
    results = check_in_node(bundle, [(secret, {}) for secret in secrets[:2]])
    assert all(result["acceptable"] for result in results)


def test_words_are_published_only_on_request(default_meter):
    site_meter = Meter.default(site_words=["Zorblat"], word_list=["quenix"])
    default_bundle = default_meter.build_bundle()
    assert site_meter.build_bundle(with_words=False) == default_bundle
    assert site_meter.build_bundle()["model.js"] != default_bundle["model.js"]


def test_page_downloads_under_850_kilobytes(default_meter):
    contents = [*default_meter.build_bundle().values(), get_script_response({}.get).body]
    assert sum(len(gzip.compress(content, 6)) for content in contents) < 850_000
