"""The bearer tokens of a site's backends."""

import hashlib
import re
from collections.abc import Iterable
from pathlib import Path

from pwdist.errors import SettingError

TOKEN_VARIABLE = "PWDIST_TOKEN"

_MIN_TOKEN_LENGTH = 20
_TOKEN_PATTERN = re.compile(rf"[A-Za-z0-9._~+/-]{{{_MIN_TOKEN_LENGTH},}}=*")  # RFC 6750's b64token
_WORD = r"[A-Z]?(?=[a-z]*[aeiouy])[a-z]{2,}+|[AEIOU][a-z]{2,}+|API|ID|EU|US"
_LABEL_PART = (
    r"\d{1,8}|(?:[a-z]+|[A-Z]+)\d{0,4}|[A-Za-z]{1,3}\d{1,3}[a-z]?"  # 2027, backend2, k8s
    rf"|[A-Z][a-z]{{1,3}}|(?:{_WORD}){{1,8}}(?:V?\d{{1,4}})?"  # Prd, BackendTokenV2
)
_GENERATION_HINT = "Make a token with: openssl rand -hex 32"
_FORMAT_DESCRIPTION = (
    f"one token a line, in UTF-8, each of {_MIN_TOKEN_LENGTH} or more letters, digits or "
    f"-._~+/ signs. {_GENERATION_HINT}"
)


class TokenSet:
    """The valid bearer tokens. Only SHA-256 digests are compared, so timing reveals no token.

    Args:
        tokens: The tokens.
        required: Whether a caller without a valid token is rejected.

    Raises:
        SettingError: `required` is true and `tokens` is empty.
    """

    def __init__(self, tokens: Iterable[str] = (), *, required: bool = False) -> None:
        self._digests = frozenset(map(_compute_digest, tokens))
        self.required = required
        if required and not self._digests:
            raise SettingError(
                f"--require-token needs a token, in --token-file or {TOKEN_VARIABLE}."
            )

    def is_valid_token(self, authorization: str) -> bool:
        """Return whether the header value `authorization` has a valid bearer token."""
        token = _parse_bearer_token(authorization)
        return token is not None and _compute_digest(token) in self._digests

    def is_rejected(self, authorization: str) -> bool:
        """Return whether a caller without a valid token gets 401, rather than anonymous access.

        An invalid bearer token is rejected, so that a backend with a stale token fails immediately
        rather than at the rate limit under load.

        Args:
            authorization: The Authorization header, for which `is_valid_token` is false.
        """
        return self.required or bool(
            self._digests and _parse_bearer_token(authorization) is not None
        )


def read_tokens(path: Path | None, variable: str | None) -> list[str]:
    """Return the tokens of the file at `path` and of `variable`, the value of PWDIST_TOKEN.

    Raises:
        SettingError: One has no token, or a line that is not one. The message never quotes it.
    """
    tokens = []
    if variable is not None:
        lines = variable.splitlines()
        tokens += _parse_tokens(lines, TOKEN_VARIABLE, may_have_labels=len(lines) > 1)
    if path:
        # deferred, so that --help does not import numpy
        from pwdist.reading.lists import read_lines

        try:
            lines = read_lines(path)
        except SettingError as error:
            raise SettingError(f"{error} It must hold {_FORMAT_DESCRIPTION}") from None
        tokens += _parse_tokens(lines, str(path), may_have_labels=True)
    return tokens


def _parse_tokens(lines: list[str], source_name: str, *, may_have_labels: bool) -> list[str]:
    tokens = []
    for line_number, line in enumerate(map(str.strip, lines), 1):
        if not line or line.startswith("#"):
            continue
        if not _TOKEN_PATTERN.fullmatch(line):
            raise SettingError(f"{source_name} must hold {_FORMAT_DESCRIPTION}")
        if _is_separator(line) or (may_have_labels and _is_label(line)):
            raise SettingError(
                f"Line {line_number} of {source_name} looks like a label or a separator, which "
                f"would be a guessable token. Begin the line with #, or replace it. "
                f"{_GENERATION_HINT}"
            )
        tokens.append(line)
    if not tokens:
        raise SettingError(f"{source_name} is empty. It must hold {_FORMAT_DESCRIPTION}")
    return tokens


def _is_separator(line: str) -> bool:
    return 2 * sum(map(str.isalnum, line)) < len(line)


def _is_label(line: str) -> bool:
    """Return whether `line` is pronounceable words and short numbers, as no random token is."""
    parts = re.findall(r"[A-Za-z0-9]+", line)
    # Words have neither long runs of consonants nor several rare letters.
    is_pronounceable = not re.search(r"(?i)[b-df-hj-np-tv-xz]{6}|[jqxz][a-z]*[jqxz]", line)
    return is_pronounceable and all(re.fullmatch(_LABEL_PART, part) for part in parts)


def _parse_bearer_token(authorization: str) -> str | None:
    scheme, _, token = authorization.partition(" ")
    return token.strip() if scheme.lower() == "bearer" else None


def _compute_digest(token: str) -> bytes:
    return hashlib.sha256(token.encode(errors="replace")).digest()
