import socket

import pytest

from meter.web.access import Access
from meter.web.rate_limiter import RateLimiter


def test_default_limit_allows_1200_requests_per_client():
    limiter = RateLimiter(Access())
    retry_delays = [limiter.consume_quota("a") for _ in range(1201)]
    assert not any(retry_delays[:1200])
    assert retry_delays[-1]
    assert not limiter.consume_quota("b")


def test_each_of_multiple_limits_is_enforced():
    limiter = RateLimiter(Access(rate_limit="100/minute;2/hour"))
    assert [limiter.consume_quota("a") > 60 for _ in range(3)] == [False, False, True]


@pytest.mark.parametrize("rate_limit", ["off", None])
def test_rate_limit_can_be_disabled(rate_limit):
    limiter = RateLimiter(Access(rate_limit=rate_limit))
    assert not any(limiter.consume_quota("a") for _ in range(1300))


def test_unresponsive_redis_falls_back_to_a_per_process_limit(caplog):
    pytest.importorskip("redis")
    with socket.create_server(("127.0.0.1", 0)) as unresponsive_server:
        url = f"redis://:hunter2@127.0.0.1:{unresponsive_server.getsockname()[1]}"
        settings = Access(rate_limit="2/hour", rate_limit_storage=url)
        limiter = RateLimiter(settings)
        assert [bool(limiter.consume_quota("a")) for _ in range(3)] == [False, False, True]
    assert caplog.text.count("Redis does not answer") == 1
    assert "hunter2" not in caplog.text + repr(settings)
