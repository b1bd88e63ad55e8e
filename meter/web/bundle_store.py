"""The modules that `<password-meter scoring="local">` imports, built at their first request."""

import threading
from weakref import WeakKeyDictionary

from meter import Meter
from meter.web.assets import ScriptAsset
from meter.wording.renderer import HostLocale, Locale

BUNDLE_PATH = "v1/bundle"
"""The route is `BUNDLE_PATH/OPTIONS/NAME`. OPTIONS has the syntax of a query string, but is a path
segment, since a module's relative imports drop the query."""

_MESSAGES_NAME = "messages.js"
MODULE_NAMES = frozenset({"index.js", _MESSAGES_NAME, "model.js"})

# The URLs are unversioned and the modules must match each other, so every use is revalidated.
_CACHE_CONTROL = "no-cache"


class BundleStore:
    """Caches each meter's modules for as long as the meter exists. It is thread-safe.

    Args:
        with_words: Whether the modules include the meter's site words and word list.
    """

    def __init__(self, *, with_words: bool) -> None:
        self._with_words = with_words
        self._modules = WeakKeyDictionary[Meter, dict[str, ScriptAsset]]()
        self._lock = threading.Lock()

    def get_module(self, meter: Meter, name: str, locale: Locale) -> ScriptAsset:
        """Return a module. The first call for `meter` blocks while its bundle is built.

        Args:
            meter: Supplies the policy and the site words.
            name: A member of `MODULE_NAMES`.
            locale: The feedback's locale. Only messages.js depends on it.

        Raises:
            PwdistError: The installation has no WebAssembly kernel.
        """
        if name == _MESSAGES_NAME:
            return _build_messages(meter, locale)
        with self._lock:
            if meter not in self._modules:
                self._modules[meter] = {
                    module_name: ScriptAsset(source, _CACHE_CONTROL)
                    for module_name, source in meter.build_bundle(
                        with_words=self._with_words
                    ).items()
                }
            return self._modules[meter][name]


def _build_messages(meter: Meter, locale: Locale) -> ScriptAsset:
    """Render messages.js, uncached: a host's translations may change without a restart."""
    from meter.browser.bundle import build_messages_module  # most sites never serve a bundle

    language = meter.wording(locale).language
    available_locale = (
        locale._replace(locale=language) if isinstance(locale, HostLocale) else language
    )
    source = build_messages_module(meter.policy, [available_locale], default_language=language)
    return ScriptAsset(source, _CACHE_CONTROL)
