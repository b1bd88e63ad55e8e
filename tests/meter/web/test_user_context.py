from types import SimpleNamespace

import pytest

from meter import MAX_USER_INPUTS
from meter.web.user_context import UserFields
from pwdist.errors import SettingError


@pytest.mark.parametrize(
    ("names", "expected_field"),
    [
        ("old_password new_password1 new_password2", "old_password"),
        ("oldpassword password1 password2", "oldpassword"),
        ("user[current_password] user[password]", "user[current_password]"),
        ("passwordCurrent passwordNew", "passwordCurrent"),
        ("password new_password new_password_confirm", "password"),
        ("pwd newPwd", "pwd"),
        ("password password_confirm", None),
        ("password confirm_new_password", None),
        ("password new_password_confirm", None),
        ("password confirm-new-password", None),
        ("password require_new_password", None),
        ("txtOldPassword old_password_hint", "txtOldPassword"),
        ("new_password password2", None),
        ("household_password password", None),
        ("current new_password", "current"),
        ("current password password2", "current"),
        ("old new confirm", "old"),
        ("old_password new_password current", "old_password"),
        ("password new_password current", "password"),
        ("user[current] user[new_password]", "user[current]"),
        ("curr_password password", "curr_password"),
        ("cur_pwd password", "cur_pwd"),
        ("prevPassword password", "prevPassword"),
        ("passold passnew", "passold"),
        ("password password_new password_new_confirm", "password"),
        ("passwd passwdNew1 passwdNew2", "passwd"),
        ("altes_passwort passwort", "altes_passwort"),
        ("kennwort_alt kennwort", "kennwort_alt"),
        ("passwort neues_passwort", "passwort"),
        ("ancien_mot_de_passe mot_de_passe", "ancien_mot_de_passe"),
        ("contraseña_actual contraseña", "contraseña_actual"),
        ("senha nova_senha", "senha"),
        ("huidig_wachtwoord wachtwoord", "huidig_wachtwoord"),
        ("password password_new_confirm", None),
        ("password password_newsletter", None),
        ("password new", None),
        ("password alt_password", None),
        ("password gold_pass cloud_password", None),
        ("password old_passport current_passengers", None),
        ("password current_step is_current currency job-current", None),
        ("password password_strength_threshold", None),
    ],
)
def test_old_password_field_is_detected_by_name(names, expected_field):
    context = UserFields().collect_context({name: name for name in names.split()})
    assert (context.old_password, context.inputs) == (expected_field, [])


def test_bool_or_int_named_current_is_not_old_password():
    for value in True, 3:
        assert (
            UserFields().collect_context({"current": value, "password": "new"}).old_password is None
        )


@pytest.mark.parametrize("names", [None, ["login_name", "email"]])
def test_old_password_field_overrides_the_roles_and_is_not_a_user_input(names):
    fields = UserFields(names, old_password_field="login_name")
    form = {"login_name": "the old one", "old_password": "other", "email": "k@example.org"}
    assert fields.collect_context(form) == (["k@example.org"], "the old one")
    assert fields.find_old_password_field(form) == "login_name"


def test_roles_apply_if_form_lacks_old_password_field():
    fields = UserFields(old_password_field="pin")
    assert fields.collect_context({"old_password": "old"}).old_password == "old"
    assert fields.collect_context({"password": "new"}).old_password is None


def test_old_password_field_must_be_a_str():
    with pytest.raises(SettingError, match="old_password_field"):
        UserFields(old_password_field=["pin"])


def test_record_yields_only_allowlisted_attributes():
    details = {"email": "k@example.org", "firstName": "Kim", "phone": 5550100}
    other_attributes = {
        "password": "hash",
        "old_password": "hash",
        "maiden_name": "x",
        "login": print,
    }
    for user in details | other_attributes, SimpleNamespace(**details, **other_attributes):
        assert sorted(UserFields().collect_context({}, user).inputs) == [
            "5550100",
            "Kim",
            "k@example.org",
        ]


def test_nested_form_is_read_and_other_types_are_ignored():
    form = {"user": {"name": "Kim", "password": "secret"}, "names": ["x"], 7: "y", "mail": True}
    assert UserFields().collect_context(form).inputs == ["Kim"]


def test_user_inputs_are_truncated_to_limit_and_old_password_is_retained():
    form = {f"guest{index}": f"{index}@example.org" for index in range(100)} | {
        "old_password": "old"
    }
    context = UserFields().collect_context(form)
    assert (len(context.inputs), context.old_password) == (MAX_USER_INPUTS - 1, "old")
    assert "old" not in repr(context)
