import pytest

from meter.web.widget import render_markup
from pwdist.errors import SettingError


def test_script_is_served_compressed_in_under_7500_bytes(make_client):
    response = make_client().get("/pwdist/widget.js")
    assert response.headers["Content-Type"].startswith("text/javascript")
    assert "password-meter" in response.text
    assert response.headers["Content-Encoding"] == "gzip"
    assert response.num_bytes_downloaded < 7500


@pytest.mark.parametrize("scoring", ["Local", "browser", "", True, False, ["local"]])
def test_markup_with_unknown_scoring_raises_setting_error(scoring):
    with pytest.raises(SettingError, match='scoring must be "local" or "server"'):
        render_markup("p", "/widget.js", ["*"], [], scoring=scoring)


def test_markup_keeps_an_empty_endpoint():
    html = render_markup("p", "/widget.js", ["*"], [], scoring="local", endpoint="")
    assert '<password-meter for="p" scoring="local" endpoint="">' in html
