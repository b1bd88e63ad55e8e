import pytest

from meter import Meter
from meter.adapters.access import Access
from meter.web.handler import StrengthHandler
from meter.web.settings import create_validator
from pwdist.errors import PwdistError


def create_handler(**settings):
    get_setting = {f"PWDIST_{name.upper()}": value for name, value in settings.items()}.get
    return StrengthHandler(create_validator(get_setting), Access.from_settings(get_setting))


@pytest.mark.parametrize("unset", [None, ""])
def test_unset_setting_uses_default(unset):
    names = ["model", "site_words", "policy", "report_only", "compile", "cors_origins"]
    assert create_handler(**dict.fromkeys(names, unset)).validator.get_refusals("dragon12")


@pytest.mark.parametrize(
    "rates", [{"online_no_throttling_10_per_second": 7}, [1, 7, 100, 1000]], ids=["dict", "list"]
)
def test_policy_dict_accepts_attack_rates(rates):
    policy = create_handler(policy={"attack_rates": rates}).validator.meter.policy
    assert policy.attack_rates.online_no_throttling_10_per_second == 7


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("model", 1),
        ("model", __file__),
        ("site_words", 5),
        ("site_words", [5]),
        ("site_words", b"acme"),
        ("policy", 12),
        ("policy", ["nist"]),
        ("policy", {12: 12}),
        ("policy", {"min_length": "12"}),
        ("policy", {"attack_rates": 5}),
        ("policy", {"attack_rates": {"online": 5}}),
        ("policy", {"blocklist": None}),
        ("report_only", "False"),
        ("compile", "yes"),
        ("rate_limit", 5),
        ("rate_limit_storage", 5),
        ("proxy_hops", "one"),
        ("cors_origins", 5),
        ("cors_origins", [None]),
        ("publish_words", "false"),
    ],
)
def test_invalid_setting_raises_pwdist_error_at_startup(name, value):
    with pytest.raises(PwdistError):
        create_handler(**{name: value})


def test_meter_is_compiled_only_if_compile_is_true(monkeypatch):
    compiled = []
    monkeypatch.setattr(Meter, "compile", lambda meter: compiled.append(meter))
    create_handler()
    assert not compiled
    assert [create_handler(compile=True).validator.meter] == compiled
