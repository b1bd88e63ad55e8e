from unicodedata import normalize

import flask
import pytest
import sqlalchemy as sa
from flask_security import Security, SQLAlchemySessionUserDatastore, hash_password
from flask_security.models import sqla
from flask_security.recoverable import generate_reset_password_token
from sqlalchemy.orm import DeclarativeBase, Session

from meter.adapters.flask import Pwdist
from meter.adapters.flask_security import CheckedLoginForm, StrengthUtil, show_meter, weak_password
from pwdist.errors import SettingError

STRONG = "vK8#qz2Lw!9xTd"
EMAIL = "xiomarq.velduzko@example.org"


class Base(DeclarativeBase):
    pass


sqla.FsModels.set_db_info(base_model=Base)


class Role(Base, sqla.FsRoleMixin):
    __tablename__ = "role"


class User(Base, sqla.FsUserMixin):
    __tablename__ = "user"


@pytest.fixture
def make_client():
    """Return a function that starts a Flask-Security site with the given config."""
    engine = sa.create_engine("sqlite://")
    Base.metadata.create_all(engine)

    def create_client(login_form=CheckedLoginForm, **config):
        app = flask.Flask("host")
        app.testing = True
        app.config.update(
            SECRET_KEY="made up",
            WTF_CSRF_ENABLED=False,
            SECURITY_PASSWORD_SALT="made up",
            SECURITY_PASSWORD_HASH="plaintext",
            SECURITY_REGISTERABLE=True,
            SECURITY_CHANGEABLE=True,
            SECURITY_RECOVERABLE=True,
            SECURITY_SEND_REGISTER_EMAIL=False,
            SECURITY_SEND_PASSWORD_CHANGE_EMAIL=False,
            SECURITY_SEND_PASSWORD_RESET_NOTICE_EMAIL=False,
            SECURITY_EMAIL_VALIDATOR_ARGS={"check_deliverability": False},
        )
        app.config.update(config)
        app.get("/", endpoint="home")(lambda: "home")
        Pwdist(app)
        users = SQLAlchemySessionUserDatastore(session, User, Role)
        Security(app, users, password_util_cls=StrengthUtil, login_form=login_form)
        return app.test_client()

    with Session(engine) as session:
        yield create_client
    engine.dispose()


@pytest.fixture
def client(make_client):
    return make_client()


@pytest.fixture
def signals():
    """The `codes` of each `weak_password` signal."""
    received = []
    with weak_password.connected_to(lambda _app, user, codes: received.append(codes)):
        yield received


def create_user(client, password, **fields):
    with client.application.app_context():
        users = client.application.extensions["security"].datastore
        user = users.create_user(email=EMAIL, password=hash_password(password), **fields)
        users.commit()
        return user


def log_in(client, password):
    return client.post("/login", json={"email": EMAIL, "password": password})


def change_password(client, old, new):
    form = {"password": old, "new_password": new, "new_password_confirm": new}
    return client.post("/change", json=form).json["response"].get("field_errors", {})


def register_user(client, password):
    form = {"email": EMAIL, "password": password, "password_confirm": password}
    return client.post("/register", json=form).json["response"].get("field_errors", {})


def test_registration_and_change_reject_the_name_of_the_user(client):
    weak = "XiomarqVelduzko"
    assert "password" in register_user(client, weak)
    assert register_user(client, STRONG) == {}
    form = {"password": STRONG, "new_password": weak, "new_password_confirm": weak}
    assert "new_password" in client.post("/change", json=form).json["response"]["field_errors"]


def test_show_meter_follows_the_scoring_setting(make_client):
    client = make_client(PWDIST_SCORING="local")
    show_meter(client.application)
    assert 'scoring="local"' in client.get("/register").text


def test_missing_extension_fails_at_start_up():
    app = flask.Flask("host")
    app.config.update(SECRET_KEY="made up", SECURITY_PASSWORD_SALT="made up")
    users = SQLAlchemySessionUserDatastore(Session(), User, Role)
    with pytest.raises(SettingError, match=r"Pwdist\(app\) before"):
        Security(app, users, password_util_cls=StrengthUtil)


def test_flask_security_checks_run_first(client):
    assert register_user(client, "abc")["password"] == ["Password must be at least 8 characters"]


def test_normalized_password_is_scored(client):
    assert "password" in register_user(client, "ｐａｓｓｗｏｒｄ１")


def test_json_change_rejects_a_small_edit_of_the_old_password(client):
    register_user(client, STRONG)
    form = {"password": STRONG, "new_password": f"{STRONG}2", "new_password_confirm": f"{STRONG}2"}
    assert "new_password" in client.post("/change", json=form).json["response"]["field_errors"]


def test_receiver_exception_does_not_fail_a_weak_login(client):
    received = []

    def record_and_raise(_app, user, codes):
        received.append((user.email, codes))
        raise RuntimeError

    client.application.extensions["pwdist"].validator.report_only = True
    register_user(client, "dragon12")
    client.post("/logout")
    with weak_password.connected_to(record_and_raise):
        assert client.post("/login", json={"email": EMAIL, "password": "wrong"}).status_code == 400
        response = client.post("/login", json={"email": EMAIL, "password": "dragon12"})
    assert response.status_code == 200
    assert [(email, bool(codes)) for email, codes in received] == [(EMAIL, True)]


DECOMPOSABLE = [f"vK8#qz{character}Lw!9xTd" for character in "´º²ำé"]


@pytest.mark.parametrize("password", DECOMPOSABLE)
def test_breached_password_is_detected_despite_normalization(
    password, make_client, run_cli, tmp_path, signals
):
    run_cli("breaches", "-", "-o", tmp_path / "pwned.pwb", input=password)
    client = make_client(PWDIST_BREACHES=tmp_path / "pwned.pwb")
    assert "password" in register_user(client, password)
    tally = client.application.extensions["pwdist"].validator.tally
    assert (tally.checked, tally.reasons["breached"]) == (1, 1)
    create_user(client, normalize("NFKD", password))
    assert log_in(client, password).status_code == 200
    assert signals == [["breached"]]


@pytest.mark.parametrize("old", DECOMPOSABLE)
def test_old_password_is_detected_despite_normalization(old, client):
    assert register_user(client, old) == {}
    decomposed = normalize("NFKD", old)
    for typed_old, new in (old, old), (old, f"{old}1"), (old, f"{decomposed}1"), (decomposed, old):
        assert change_password(client, typed_old, new)
    assert change_password(client, old, "Jv7#²ºpw-qz2x") == {}


def test_reset_rejects_the_current_password_and_the_email(client):
    current = DECOMPOSABLE[0]
    user = create_user(client, normalize("NFKD", current))
    with client.application.app_context():
        token = generate_reset_password_token(user)
    for password, status in (current, 400), (EMAIL, 400), ("Jv7#rmpw-qz2x", 200):
        form = {"password": password, "password_confirm": password}
        assert client.post(f"/reset/{token}", json=form).status_code == status


@pytest.mark.parametrize(
    ("config", "length", "is_accepted"),
    [
        ({"SECURITY_PASSWORD_LENGTH_MIN": 14}, 13, False),
        ({"SECURITY_PASSWORD_LENGTH_MIN": 14}, 14, True),
        ({"PWDIST_POLICY": {"min_length": 4, "min_guesses": 1}}, 7, False),
        ({"PWDIST_POLICY": {"max_length": 64}}, 65, False),
        ({}, 128, True),
        ({}, 129, False),
    ],
)
def test_endpoint_and_form_have_the_same_length_limits(make_client, config, length, is_accepted):
    client, password = make_client(**config), (STRONG * 10)[:length]
    result = client.post("/pwdist/v1/strength", json={"password": password}).json
    errors = register_user(client, password)
    assert (result["acceptable"], not errors) == (is_accepted, is_accepted)
    if length > 128:
        assert errors["password"][0].startswith(result["feedback"][0]["message"])


@pytest.mark.parametrize(("report_only", "status"), [(False, 302), (True, 200)])
def test_weak_login_is_reported_once_and_redirects_unless_report_only(
    make_client, signals, report_only, status
):
    client = make_client(
        PWDIST_CHANGE_URL="security.change_password", PWDIST_REPORT_ONLY=report_only
    )
    create_user(client, "dragon12")
    log_in(client, "dragon12")
    assert [client.get("/").status_code for _ in range(2)] == [status, 200]
    assert change_password(client, "dragon12", "a")
    assert change_password(client, "dragon12", STRONG) == {}
    assert len(signals) == 1


def test_rejected_login_is_not_reported(make_client, signals):
    class WithCaptcha(CheckedLoginForm):
        def validate(self, **options):
            assert super().validate(**options)
            self.form_errors.append("The captcha is missing.")
            return False

    client = make_client(WithCaptcha)
    create_user(client, "dragon12")
    assert log_in(client, "dragon12").status_code == 400
    assert signals == []


def test_login_is_reported_after_the_second_factor(make_client, signals):
    client = make_client(
        SECURITY_TWO_FACTOR=True,
        SECURITY_TWO_FACTOR_ENABLED_METHODS=["email"],
        SECURITY_TOTP_SECRETS={"1": "made up"},
        SECURITY_TOTP_ISSUER="host",
    )
    security, codes = client.application.extensions["security"], []
    secret = security.totp_factory.generate_totp_secret()
    user = create_user(client, "dragon12", tf_primary_method="email", tf_totp_secret=secret)
    user.tf_send_security_token = lambda *_, **__: codes.append(
        security.totp_factory.generate_totp_password(secret)
    )
    for _ in range(2):
        assert log_in(client, "dragon12").json["response"]["tf_required"]
    assert signals == []
    assert client.post("/tf-validate", json={"code": codes[-1]}).status_code == 200
    assert len(signals) == 1


@pytest.mark.parametrize(
    "config",
    [
        {"PWDIST_CHANGE_URL": True},
        {"PWDIST_CHANGE_URL": "account/password"},
        {"PWDIST_CHANGE_URL": "security.change_pasword"},
        {"PWDIST_CHANGE_URL": "security.change_password", "SECURITY_CHANGEABLE": False},
    ],
)
def test_invalid_change_url_fails_at_start_up(make_client, config):
    with pytest.raises(SettingError, match="PWDIST_CHANGE_URL"):
        make_client(**config)


def test_change_url_endpoint_is_validated_on_each_request(make_client):
    for change_url in "home", "/app/#/password", "https://example.org/password":
        assert make_client(PWDIST_CHANGE_URL=change_url).get("/").status_code == 200
    with pytest.raises(SettingError, match="is not a registered endpoint"):
        make_client(PWDIST_CHANGE_URL="hom").get("/")
