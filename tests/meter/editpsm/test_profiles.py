import pytest

from meter.editpsm.profiles import Profile, resolve_profile
from pwdist.errors import SettingError


def test_unknown_profile_error_lists_valid_names():
    with pytest.raises(SettingError, match="small, paper"):
        resolve_profile("large")


@pytest.mark.parametrize("setting", [{"layers": 0}, {"similarity": 1}, {"learning_rate": -1}])
def test_out_of_range_error_names_the_field(setting):
    with pytest.raises(SettingError, match=next(iter(setting))):
        Profile(**setting)
