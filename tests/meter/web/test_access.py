import pytest

from meter.web import access
from meter.web.access import Access
from meter.web.rate_limiter import RateLimiter
from pwdist.errors import SettingError


@pytest.mark.parametrize(
    ("hops", "forwarded_for", "client"),
    [
        (0, "192.0.2.1", "10.0.0.1"),
        (1, "", "10.0.0.1"),
        (1, "192.0.2.1", "192.0.2.1"),
        (1, "forged, also forged, 192.0.2.1", "192.0.2.1"),
        (2, "forged,192.0.2.1, 10.0.0.2", "192.0.2.1"),
        (2, "forged", "10.0.0.1"),
        (1, "192.0.2.1:50123", "192.0.2.1"),
        (1, "::ffff:192.0.2.1", "192.0.2.1"),
        (1, "not::an::address", "not::an::address"),
    ],
)
def test_client_address_is_the_entry_from_the_trusted_proxy(hops, forwarded_for, client):
    assert Access(proxy_hops=hops).identify_client("10.0.0.1", forwarded_for) == client


@pytest.mark.parametrize("proxy", ["10.0.0.1", ""], ids=["TCP", "Unix socket"])
def test_unconfigured_proxy_is_logged_once(caplog, proxy):
    access._log_unconfigured_proxy.cache_clear()
    Access().identify_client("10.0.0.1", "")
    Access().identify_client("192.0.2.1", "192.0.2.1")
    Access(proxy_hops=1).identify_client("10.0.0.1", "192.0.2.1")
    assert not caplog.text
    for _ in range(2):
        Access().identify_client(proxy, "192.0.2.1")
    assert caplog.text.count("share one rate limit") == 1


def test_ipv6_addresses_in_one_network_are_one_client():
    def identify_client(address):
        return Access().identify_client(address, "")

    assert identify_client("2001:db8::1") == identify_client("[2001:DB8:0:0:ffff::2]:443")
    assert identify_client("2001:db8::1") != identify_client("2001:db8:0:1::1")


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ({"rate_limit": "fast"}, "not a rate limit"),
        ({"rate_limit": "0/minute"}, "not a rate limit"),
        ({"rate_limit": 100}, "not a rate limit"),
        ({"rate_limit_storage": "mysql://:hunter2@db"}, "must be a Redis URL"),
        ({"rate_limit_storage": "redis://:hunter2@db:port"}, "must be a Redis URL"),
        ({"rate_limit_storage": "redis://:hunter2@db?time_out=1"}, "must be a Redis URL"),
        ({"rate_limit_storage": "redis+cluster://:hunter2@db"}, "must be a Redis URL"),
        ({"rate_limit_storage": "redis+sentinel://:hunter2@db:26379"}, "must be a Redis URL"),
        ({"rate_limit_storage": "async+redis://:hunter2@db:6379"}, "must be a Redis URL"),
        ({"proxy_hops": -1}, "an integer >= 0, got -1"),
        ({"cors_origins": ["*"]}, "not an origin"),
        ({"cors_origins": ["example.org"]}, "not an origin"),
        ({"cors_origins": ["https://example.org/signup"]}, "not an origin"),
    ],
)
def test_invalid_setting_raises_setting_error(setting, message):
    with pytest.raises(SettingError, match=message) as exception_info:
        RateLimiter(Access(**setting))
    assert "hunter2" not in f"{exception_info.value} {exception_info.value.__context__}"


def test_cors_origins_accepts_a_comma_separated_string():
    access = Access(cors_origins="https://a.example, http://localhost:3000")
    assert access.cors_origins == {"https://a.example", "http://localhost:3000"}
