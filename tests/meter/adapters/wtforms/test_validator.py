import subprocess
import sys

import flask
import flask_login
import pytest
from flask_wtf import FlaskForm
from werkzeug.datastructures import MultiDict
from wtforms import EmailField, Form, FormField, PasswordField, StringField

from meter import Meter, Policy
from meter.adapters.flask import Pwdist
from meter.adapters.wtforms import StrongPassword
from pwdist.errors import SettingError

STRONG = "vK8#qz2Lw!9xTd"


def get_errors(validator, base=Form, **submitted):
    class SignUp(base):
        email = EmailField()
        pet = StringField()
        password = PasswordField(validators=[validator])

    form = SignUp(MultiDict(submitted))
    form.validate()
    return form.password.errors


def test_weak_password_error_has_the_feedback_message():
    (message,) = get_errors(StrongPassword(), password="password1")
    assert Meter.default().check("password1").feedback[0].message in message
    assert not get_errors(StrongPassword(), password=STRONG)


@pytest.mark.parametrize("submitted", [{}, {"password": ""}, {"password": STRONG * 100}])
def test_missing_or_overlong_password_is_a_validation_error(submitted):
    assert get_errors(StrongPassword(message="Choose another."), **submitted) == ["Choose another."]


def test_other_form_fields_are_user_inputs():
    password = "XiomarqVelduzko"
    assert get_errors(StrongPassword(), email="xiomarq.velduzko@example.org", password=password)
    assert not get_errors(StrongPassword(), pet=password, password=password)
    for names in ["pet"], "pet", "email, pet":
        assert get_errors(StrongPassword(user_fields=names), pet=password, password=password)


def test_report_only_accepts_and_counts_a_weak_password():
    validator = StrongPassword(report_only=True)
    assert not get_errors(validator, password="password1")
    assert validator.gate.tally.refused == 1


def test_validator_uses_the_flask_extension_meter_by_default():
    app = flask.Flask("host")
    app.config["WTF_CSRF_ENABLED"] = False
    Pwdist(app, meter=Meter.default(policy=Policy(min_length=20)))
    report_only_validator = StrongPassword(report_only=True)
    with app.test_request_context():
        assert "20" in get_errors(StrongPassword(), FlaskForm, password=STRONG)[0]
        assert not get_errors(StrongPassword(Meter.default()), FlaskForm, password=STRONG)
        assert not get_errors(report_only_validator, FlaskForm, password=STRONG)
    assert report_only_validator.gate.tally.refused == 1


class User(flask_login.UserMixin):
    id, email = 1, "xiomarq.velduzko@example.org"

    def check_password(self, password):
        return password == STRONG


class Reset(Form):
    new_password = PasswordField(validators=[StrongPassword(user_fields=["*", "pet"])])
    pet = StringField()


class Change(Reset):
    password = PasswordField()


def test_reset_form_checks_the_user_record_and_current_password():
    for password, is_valid in ("XiomarqVelduzko", False), (STRONG, False), (STRONG[::-1], True):
        form = Reset(new_password=password)
        form.user = User()
        assert form.validate() is is_valid


def test_change_form_and_widget_use_the_old_password_and_current_user():
    app = flask.Flask("host")
    flask_login.LoginManager(app).request_loader(lambda _request: User())
    app.secret_key = "made up"
    Pwdist(app)
    with app.test_request_context():
        assert not Change(password=STRONG, new_password=f"{STRONG}2").validate()
        assert not Change(password=STRONG, new_password="XiomarqVelduzko").validate()
        assert Reset(new_password="XiomarqVelduzko").validate()
        html = flask.render_template_string("{{ password_meter(form) }}", form=Change(prefix="a"))
    assert 'for="a-new_password" fields="* a-pet"' in html
    assert User.email in html


def test_validator_works_without_flask():
    code = "import sys; sys.modules['flask'] = None; from meter.adapters.wtforms import *"
    subprocess.run([sys.executable, "-c", f"{code}; StrongPassword().gate"], check=True)


def test_outer_fields_of_a_subform_are_user_inputs():
    class Login(Form):
        password = PasswordField(validators=[StrongPassword()])

    class Join(Form):
        name = StringField()
        login = FormField(Login)

    assert Join(name="Kim", login={"password": "XiomarqVelduzko"}).validate()
    assert not Join(name="Xiomarq Velduzko", login={"password": "XiomarqVelduzko"}).validate()


def test_unknown_old_password_field_raises_setting_error():
    with pytest.raises(SettingError, match="SignUp has no field named 'pin'"):
        get_errors(StrongPassword(old_password_field="pin"), password=STRONG)


def test_markup_has_the_html_name_of_the_old_password_field():
    class Renamed(Form):
        pin = PasswordField(name="code")
        password = PasswordField(validators=[StrongPassword(old_password_field="pin")])

    app = flask.Flask("host")
    Pwdist(app)
    with app.test_request_context():
        html = flask.render_template_string("{{ password_meter(form) }}", form=Renamed(prefix="a"))
    assert 'old-password-field="a-code"' in html
    assert not Renamed(MultiDict({"code": STRONG, "password": STRONG})).validate()
