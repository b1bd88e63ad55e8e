import time

from pwdist_server.counters import SharedCounters


def test_count_expires_with_its_window(monkeypatch):
    counters, now = SharedCounters(), time.time()
    monkeypatch.setattr(time, "time", lambda: now)
    assert [counters.incr("a", 60), counters.incr("a", 60, amount=2)] == [1, 3]
    assert (counters.get("a"), counters.get_expiry("a")) == (3, now + 60)
    now += 60
    assert [counters.get("a"), counters.incr("a", 60)] == [0, 1]


def test_slot_collisions_are_rare():
    counters = SharedCounters()
    counts = [counters.incr(f"client {index}", 60) for index in range(1000)]
    assert counts.count(1) >= 980  # about two hash collisions are expected


def test_reset_and_clear_set_count_to_zero():
    counters = SharedCounters()
    for clear_counter in counters.reset, lambda: counters.clear("a"):
        counters.incr("a", 60)
        clear_counter()
        assert counters.get("a") == 0
