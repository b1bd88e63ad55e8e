"""A policy's byte limit and breach settings survive serialization into a Django migration."""

from pathlib import Path

import pytest
from django.core.exceptions import ValidationError
from django.db.migrations.writer import MigrationWriter

from meter import Policy
from meter.adapters.django import StrengthValidator

BREACH_FILE = Path(__file__).parents[2] / "fixtures/breaches-1.pwb"
SETTINGS = {
    "max_bytes": 20,
    "min_breach_count": 1000,
    "range_api_required": True,
    "range_api": "http://127.0.0.1/range",  # never requested: the password is refused locally
    "breaches": str(BREACH_FILE),
}


@pytest.mark.parametrize("create_policy", [dict, Policy])
def test_byte_and_breach_settings_round_trip_through_a_migration(configure_django, create_policy):
    configure_django()
    validator = StrengthValidator(policy=create_policy(**SETTINGS))
    code, imports = MigrationWriter.serialize(validator)
    namespace = {}
    exec("\n".join([*imports, f"restored = {code}"]), namespace)
    restored = namespace["restored"]
    assert restored.gate.meter.policy == Policy(**SETTINGS)
    assert restored == validator  # otherwise `makemigrations` would write a migration on each run
    with pytest.raises(ValidationError) as caught:
        restored("wq8zk3vn#xhd6p🦊🦊")
    assert [error.code for error in caught.value.error_list] == ["too_long"]
