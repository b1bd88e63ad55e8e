"""Prometheus metrics. Every label value comes from a fixed set, never from a request.

Workers are aggregated through files in `PROMETHEUS_MULTIPROC_DIR`, which is set before they start.
"""

import os
from collections.abc import Collection, Iterable
from functools import cache

from meter.web.responses import NO_STORE, HttpResponse
from pwdist.errors import require_extra

from .metric_files import DIRECTORY_VARIABLE
from .models import ModelState

with require_extra("full"):
    from prometheus_client import (
        CONTENT_TYPE_PLAIN_0_0_4,
        CollectorRegistry,
        Counter,
        Gauge,
        Histogram,
        generate_latest,
    )
    from prometheus_client.multiprocess import MultiProcessCollector

_LATENCY_BUCKETS = (0.0001, 0.00025, 0.001, 0.0025, 0.01, 0.025, 0.1, 0.25, 1, 2.5)


class Metrics:
    """The metrics of one worker.

    Args:
        policies: The values of the `policy` label.
        routes: The values of the `route` label. Any other path is recorded as "other".

    Attributes:
        verdicts: The counters of ratings, by policy name and acceptability.
        rate_limited: The counter of requests that exceeded the rate limit.
        redis_failing: The gauge that is 1 while this worker's calls to Redis fail.
    """

    def __init__(self, policies: Iterable[str], routes: Collection[str]) -> None:
        self._routes = routes
        self._registry = worker_registry = CollectorRegistry()
        if DIRECTORY_VARIABLE in os.environ:
            self._registry = CollectorRegistry()
            MultiProcessCollector(self._registry)  # type: ignore[no-untyped-call]

        def create_counter(name: str, description: str, *labels: str) -> Counter:
            return Counter(name, description, labels, "pwdist", registry=worker_registry)

        def create_worker_gauge(name: str, description: str, *labels: str) -> Gauge:
            return Gauge(
                name,
                description,
                labels,
                "pwdist",
                registry=worker_registry,
                multiprocess_mode="livesum",
            )

        requests = create_counter("requests", "Requests answered.", "route", "status")
        latency = Histogram(
            "pwdist_request_duration_seconds",
            "From a request's last byte to its reply.",
            ["route"],
            registry=worker_registry,
            buckets=_LATENCY_BUCKETS,
        )
        latency.labels("other")  # creates the histogram's file now, not during a request
        # Cached, since labels() is slower than the increment.
        self._get_series = cache(
            lambda route, status: (requests.labels(route, status), latency.labels(route))
        )
        ratings = create_counter("ratings", "Passwords rated.", "policy", "verdict")
        self.verdicts = {
            (policy, acceptable): ratings.labels(policy, "accepted" if acceptable else "refused")
            for policy in policies
            for acceptable in (True, False)
        }
        self.rate_limited = create_counter("rate_limited", "Requests refused by the rate limit.")
        self.redis_failing = create_worker_gauge(
            "redis_failing_workers", "Workers that can't count in Redis."
        )
        self._model_workers = create_worker_gauge(
            "model_workers", "Workers that serve each model.", "id"
        )
        self._swap_failed = create_worker_gauge(
            "model_swap_failed_workers", "Workers that can't load the model file as it is now."
        )
        self._load_time = Gauge(
            "pwdist_model_loaded_timestamp_seconds",
            "When the oldest live model was read.",
            registry=worker_registry,
            multiprocess_mode="livemin",
        )
        self._model_id: str | None = None

    def record_request(self, path: str, status: int, seconds: float) -> None:
        """Count a response by `path` and `status`, and observe its latency of `seconds`."""
        requests, latency = self._get_series(path if path in self._routes else "other", status)
        requests.inc()
        latency.observe(seconds)

    def set_model_state(self, state: ModelState) -> None:
        """Update the model gauges from `state`."""
        # Set before the id, so that a scrape with the new id has the matching state.
        self._swap_failed.set(state["swap_error"] is not None)
        self._load_time.set(state["loaded_at"])
        if self._model_id not in (None, state["id"]):
            self._model_workers.labels(self._model_id).set(0)
        self._model_id = state["id"]
        self._model_workers.labels(self._model_id).set(1)

    def build_response(self) -> HttpResponse:
        """Return the metrics of all workers, in the Prometheus text format."""
        headers = [("Content-Type", CONTENT_TYPE_PLAIN_0_0_4), NO_STORE]
        return HttpResponse(generate_latest(self._registry), 200, headers)
