import io
import re

import flask
import pytest
from flask_wtf import CSRFProtect

from meter import Meter, Policy
from meter.adapters.flask import Pwdist
from pwdist.errors import SettingError

STRONG = "vK8#qz2Lw!9xTd"


def make_app(**config):
    app = flask.Flask("host")
    app.config.update(SECRET_KEY="made up", **config)
    return app


def post_password(app, password, url="/pwdist/v1/strength"):
    return app.test_client().post(url, json={"password": password})


def test_shared_extension_isolates_the_settings_of_each_application():
    pwdist, default_app, strict_app = (
        Pwdist(),
        make_app(),
        make_app(PWDIST_POLICY={"min_length": 20}),
    )
    for app in default_app, strict_app:
        pwdist.init_app(app)
    for app, is_accepted in (default_app, True), (strict_app, False):
        assert post_password(app, STRONG).json["acceptable"] is is_accepted
        with app.app_context():
            assert (not pwdist.refusals(STRONG)) is is_accepted


def test_settings_load_from_environment_variables(monkeypatch, tmp_path):
    Meter.default().save(tmp_path / "site.pwm")
    monkeypatch.setenv("FLASK_PWDIST_MODEL", str(tmp_path / "site.pwm"))
    monkeypatch.setenv("FLASK_PWDIST_SITE_WORDS", "zorblatique, vexmundo")
    monkeypatch.setenv("FLASK_PWDIST_URL_PREFIX", "/meter")
    monkeypatch.setenv("FLASK_PWDIST_REPORT_ONLY", "false")
    app = make_app()
    app.config.from_prefixed_env()
    pwdist = Pwdist(app)
    assert not post_password(app, "zorblatiquevexmundo", "/meter/v1/strength").json["acceptable"]
    with app.test_request_context():
        assert flask.url_for("pwdist.widget") == "/meter/widget.js"
        assert pwdist.refusals("zorblatiquevexmundo")


def test_string_report_only_raises_setting_error():
    with pytest.raises(SettingError, match="True or False"):
        Pwdist(make_app(PWDIST_REPORT_ONLY="False"))


def test_report_only_counts_submissions_but_not_endpoint_requests():
    app = make_app(PWDIST_REPORT_ONLY=True)
    pwdist = Pwdist(app, meter=Meter.default(policy=Policy(min_length=20)))
    assert not post_password(app, STRONG).json["acceptable"]
    with app.app_context():
        assert pwdist.refusals(STRONG) == []
        assert (pwdist.gate.tally.checked, pwdist.gate.tally.refused) == (1, 1)


@pytest.mark.parametrize("extensions", [(CSRFProtect, Pwdist), (Pwdist, CSRFProtect)])
def test_only_the_endpoint_is_exempt_from_csrf_protection(extensions):
    app = make_app()
    app.post("/register")(lambda: "ok")
    for extension in extensions:
        extension(app)
    assert post_password(app, STRONG).status_code == 200
    assert post_password(app, STRONG, "/register").status_code == 400


def test_host_keeps_its_body_limit_and_can_read_the_body_first():
    app = make_app()
    Pwdist(app)
    app.before_request(lambda: flask.request.get_data() and None)
    app.post("/upload")(lambda: str(len(flask.request.data)))
    assert app.test_client().post("/upload", data=b"x" * 100_000).text == "100000"
    assert post_password(app, STRONG).json["score"] == 4


def test_uninitialized_extension_raises_setting_error():
    with make_app().app_context(), pytest.raises(SettingError, match=r"Pwdist\(app\)"):
        Pwdist().refusals(STRONG)


def test_refusals_use_the_form_the_user_record_and_the_stored_hash():
    app, name = make_app(), "Xiomarq Velduzko"
    pwdist = Pwdist(app)
    with app.test_request_context(method="POST", data={"firstName": name, "pet": STRONG}):
        assert pwdist.refusals("XiomarqVelduzko", flask.request.form)
        assert not pwdist.refusals(STRONG, flask.request.form)
        assert pwdist.refusals("XiomarqVelduzko", user={"name": name})
        assert pwdist.refusals(STRONG, is_current=STRONG.__eq__)[0].code == "unchanged"
        assert pwdist.check_login("XiomarqVelduzko", {"name": name})
        template = "{{ password_meter('new', user, enforce=True) }}"
        html = flask.render_template_string(template, user={"name": f"<b>{name}"})
    assert html.startswith('<password-meter for="new" user-inputs="[&quot;&lt;b&gt;Xiomarq')


@pytest.mark.parametrize(("size", "status"), [(100, 200), (10_000_000, 413)])
def test_chunked_body_is_read_only_up_to_the_limit(size, status):
    app, body = make_app(), io.BytesIO(b'{"password": "x"}'.ljust(size))
    Pwdist(app)
    chunked_environ = {
        "wsgi.input": body,
        "wsgi.input_terminated": True,
        "HTTP_TRANSFER_ENCODING": "chunked",
    }
    response = app.test_client().post(
        "/pwdist/v1/strength", json={}, environ_overrides=chunked_environ
    )
    assert response.status_code == status
    assert body.tell() < 70_000


def test_markup_has_the_user_inputs_and_the_old_password_field():
    app = make_app(PWDIST_OLD_PASSWORD_FIELD="pin")
    Pwdist(app)
    with app.test_request_context():
        template = "{{ password_meter('new', user, user_inputs=['Rex']) }}"
        html = flask.render_template_string(template, user={"name": "Kim"})
        overridden_html = flask.render_template_string(
            "{{ password_meter('new', old_password_field='a') }}"
        )
    assert 'user-inputs="[&quot;Rex&quot;, &quot;Kim&quot;]"' in html
    assert 'old-password-field="pin"' in html
    assert 'old-password-field="a"' in overridden_html


def test_invalid_old_password_field_raises_setting_error():
    with pytest.raises(SettingError, match="PWDIST_OLD_PASSWORD_FIELD"):
        Pwdist(make_app(PWDIST_OLD_PASSWORD_FIELD=["pin"]))
    app = make_app()
    pwdist = Pwdist(app)
    with app.app_context(), pytest.raises(SettingError, match="pass the form"):
        pwdist.refusals(STRONG, [STRONG], old_password_field="pin")


@pytest.mark.parametrize(
    ("setting", "argument", "expected"),
    [
        ("", None, []),
        (None, "local", ["local"]),
        ("local", None, ["local"]),
        ("local", "server", ["server"]),
    ],
)
def test_scoring_argument_overrides_the_setting(setting, argument, expected):
    app = make_app(PWDIST_SCORING=setting)
    Pwdist(app)
    with app.test_request_context():
        template = '{{ password_meter("password", scoring=argument) }}'
        html = flask.render_template_string(template, argument=argument)
    assert re.findall(r'scoring="(\w*)"', html) == expected


def test_unknown_scoring_setting_raises_setting_error():
    with pytest.raises(SettingError, match="PWDIST_SCORING"):
        Pwdist(make_app(PWDIST_SCORING="browser"))
