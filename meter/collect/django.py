"""Collect from a Django site: add "meter.collect.django.CollectConfig" to INSTALLED_APPS.

It is an app rather than an authentication backend because replacing a site's backend logs
everyone out, and adding a second one makes `login(request, user)` raise after a registration.
"""

import os
from typing import Any

from meter.adapters.django_passwords import watch_new_users, watch_passwords
from meter.collect import Collector
from meter.collect.collection import logger
from pwdist.errors import PwdistError, require_extra

with require_extra("django"):
    from django.apps import AppConfig
    from django.contrib.auth import get_user_model
    from django.core import checks
    from django.db import connections


class CollectConfig(AppConfig):
    """Observes each password that the user model accepts, and each new user's."""

    name = "meter.collect"
    label = "pwdist_collect"
    collector: Collector | None = None

    def ready(self) -> None:
        """Create the collector from the environment and hook it into the user model.

        An invalid setting is logged and reported by a system check; it does not raise.
        """
        try:
            self.collector = Collector.from_environment()
        except PwdistError as error:  # A restarted worker must still serve logins.
            logger.error("Passwords are not being collected. %s", str(error))
            _register_failing_check(f"Passwords are not being collected. {error}")
            return
        self._site_database_name = _get_database_name()
        watch_passwords(get_user_model(), self._observe_login)
        watch_new_users(get_user_model(), self._observe_login)

    def _observe_login(self, user: Any, password: str) -> None:
        # A test run uses another database, whose users' ids would collide with real accounts'.
        if (
            self.collector
            and user.pk is not None
            and _get_database_name() == self._site_database_name
        ):
            self.collector.observe(str(user.pk), password)


def _register_failing_check(message: str) -> None:
    """Register an error or, with no key set (development or a build), a `--deploy` warning."""
    if os.environ.get("PWDIST_COLLECT_KEY"):
        checks.register(lambda **_: [checks.Error(message, id="pwdist.E003")])
    else:
        checks.register(lambda **_: [checks.Warning(message, id="pwdist.W003")], deploy=True)


def _get_database_name() -> object:
    return connections.settings["default"].get("NAME")
