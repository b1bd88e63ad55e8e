"""Each adapter in its framework, compared with zxcvbn integrated into the same framework."""

import asyncio
import io
import json
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from typing import Annotated, Any

import django
import fastapi
import pydantic
import wtforms
import zxcvbn
import zxcvbn_rs_py
from django.conf import settings
from django.contrib.auth import get_user_model
from django.contrib.auth.password_validation import validate_password
from django.core.exceptions import ValidationError
from django.core.wsgi import get_wsgi_application
from django.http import JsonResponse
from django.urls import include, path

import meter.zxcvbn
from benchmarks import service
from benchmarks.harness import Row, measure_min_seconds
from meter.adapters.fastapi import strength_router
from meter.adapters.pydantic import StrongPassword
from meter.adapters.wtforms import StrongPassword as WTFormsValidator
from meter.web.access import Access

type Job = Callable[[str], object]
type Scorer = Callable[..., dict[str, Any]]

_NAME, _EMAIL = service.USER_INPUTS
_PEERS = {"zxcvbn": service.score_with_zxcvbn, "zxcvbn-rs-py": service.score_with_zxcvbn_rs}


def _make_wsgi_job(app: Any, prefix: str = "") -> Job:
    def assert_status_ok(status: str, _headers: object) -> None:
        assert status.startswith("200"), status

    def post_password(password: str) -> None:
        body = service.build_request_body(password).encode()
        environ = {
            "REQUEST_METHOD": "POST",
            "PATH_INFO": f"{prefix}/v1/strength",
            "SERVER_NAME": "localhost",
            "SERVER_PORT": "80",
            "CONTENT_TYPE": "application/json",
            "CONTENT_LENGTH": str(len(body)),
            "wsgi.url_scheme": "http",
            "wsgi.input": io.BytesIO(body),
        }
        b"".join(app(environ, assert_status_ok))

    return post_password


def _make_asgi_job(app: Any, runner: asyncio.Runner) -> Job:
    async def post_password(password: str) -> None:
        async def receive() -> dict[str, Any]:
            return {"type": "http.request", "body": service.build_request_body(password).encode()}

        async def send(message: dict[str, Any]) -> None:
            assert message.get("status", 200) == 200, message

        scope = {"type": "http", "method": "POST", "path": "/v1/strength", "query_string": b""}
        await app({**scope, "headers": [(b"content-type", b"application/json")]}, receive, send)

    return lambda password: runner.get_loop().run_until_complete(post_password(password))


class _StrengthRequest(pydantic.BaseModel):
    password: str
    user_inputs: list[str]


def _make_fastapi_job(scorer: Scorer | None, runner: asyncio.Runner) -> Job:
    app = fastapi.FastAPI()
    if scorer is None:
        access = Access(rate_limit=service.UNREACHABLE_RATE_LIMIT)
        app.include_router(strength_router(prefix="", access=access))
    else:

        @app.post("/v1/strength")
        async def serve_strength(body: _StrengthRequest) -> dict[str, Any]:
            return scorer(body.password, body.user_inputs)

    return _make_asgi_job(app, runner)


def _make_flask_job(scorer: Scorer | None) -> Job:
    return _make_wsgi_job(
        service.create_plain_flask_app(scorer) if scorer else service.create_adapter_app()
    )


def _set_up_django() -> None:
    settings.configure(
        ALLOWED_HOSTS=["localhost"],
        INSTALLED_APPS=["django.contrib.auth", "django.contrib.contenttypes"],
        AUTH_PASSWORD_VALIDATORS=[{"NAME": "meter.adapters.django.StrengthValidator"}],
        PWDIST_RATE_LIMIT=service.UNREACHABLE_RATE_LIMIT,
    )
    django.setup()

    def serve_peer(request: Any, scorer: Scorer) -> JsonResponse:
        return JsonResponse(scorer(**json.loads(request.body)))

    settings.ROOT_URLCONF = (
        path("", include("meter.adapters.django.urls")),
        *(
            path(f"{scorer.__name__}/v1/strength", serve_peer, {"scorer": scorer})
            for scorer in _PEERS.values()
        ),
    )


def _make_django_job(scorer: Scorer | None) -> Job:
    return _make_wsgi_job(get_wsgi_application(), f"/{scorer.__name__}" if scorer else "")


def _reject_weak_password(scorer: Scorer, error: type[Exception], password: str) -> str:
    result = scorer(password, service.USER_INPUTS)
    if result["score"] < 3:
        raise error(str(result["feedback"]))
    return password


def _make_django_validator_job(scorer: Scorer | None) -> Job:
    user = get_user_model()(username=_NAME, email=_EMAIL)

    class PeerValidator:
        def validate(self, password: str, _user: object) -> None:
            _reject_weak_password(scorer, ValidationError, password)

    def run_validators(password: str) -> None:
        with suppress(ValidationError):
            validate_password(password, user, [PeerValidator()] if scorer else None)

    return run_validators


def _make_wtforms_job(scorer: Scorer | None, is_whole_form: bool = False) -> Job:
    def validate_with_peer(_form: object, field: wtforms.Field) -> None:
        _reject_weak_password(scorer, wtforms.ValidationError, field.data)

    class SignUp(wtforms.Form):
        name = wtforms.StringField()
        email = wtforms.EmailField()
        password = wtforms.PasswordField(
            validators=[validate_with_peer if scorer else WTFormsValidator()]
        )

    form = SignUp(name=_NAME, email=_EMAIL)
    (validator,) = form.password.validators

    def validate_password_field(password: str) -> None:
        form.password.data = password
        with suppress(wtforms.ValidationError):
            validator(form, form.password)

    def build_and_validate_form(password: str) -> None:
        SignUp(name=_NAME, email=_EMAIL, password=password).validate()

    return build_and_validate_form if is_whole_form else validate_password_field


def _make_pydantic_job(scorer: Scorer | None) -> Job:
    peer = Annotated[
        str, pydantic.AfterValidator(lambda p: _reject_weak_password(scorer, ValueError, p))
    ]
    form = pydantic.create_model(
        "SignUp", name=str, email=str, password=peer if scorer else StrongPassword
    )

    def validate_model(password: str) -> None:
        with suppress(pydantic.ValidationError):
            form(name=_NAME, email=_EMAIL, password=password)

    return validate_model


def run_benchmarks(large: bool) -> Iterator[Row]:
    """Run the benchmarks of this module.

    Args:
        large: Use 10,000 passwords instead of 1,000.

    Yields:
        One row for each measurement.
    """
    passwords = service.sample_passwords(10_000 if large else 1000)

    def measure_microseconds(job: Job) -> float:
        return measure_min_seconds(lambda: list(map(job, passwords)), 1) / len(passwords) * 1e6

    def compare_jobs(label: str, pwdist_job: Job, peers: dict[str, Job]) -> Iterator[Row]:
        """Interleave the jobs, so that a change in system load affects each equally."""
        rounds = [
            list(map(measure_microseconds, [pwdist_job, *peers.values()]))
            for _ in range(service.ROUND_COUNT)
        ]
        own_microseconds, *peer_microseconds = map(min, zip(*rounds, strict=True))
        return (
            Row(label, own_microseconds, "µs", *peer)
            for peer in zip(peers, peer_microseconds, strict=True)
        )

    _set_up_django()
    with asyncio.Runner() as runner:
        for label, make_job in {
            "Flask endpoint": _make_flask_job,
            "Django endpoint": _make_django_job,
            "FastAPI endpoint": partial(_make_fastapi_job, runner=runner),
            "Django validator": _make_django_validator_job,
            "WTForms validator": _make_wtforms_job,
            "WTForms form, built and validated": partial(_make_wtforms_job, is_whole_form=True),
            "Pydantic model": _make_pydantic_job,
        }.items():
            peers = {peer: make_job(scorer) for peer, scorer in _PEERS.items()}
            yield from compare_jobs(label, make_job(None), peers)
    pwdist_job, python_job, rust_job = (
        partial(module.zxcvbn, user_inputs=service.USER_INPUTS)
        for module in (meter.zxcvbn, zxcvbn, zxcvbn_rs_py)
    )
    yield from compare_jobs(
        "`meter.zxcvbn.zxcvbn`", pwdist_job, {"zxcvbn": python_job, "zxcvbn-rs-py": rust_job}
    )
