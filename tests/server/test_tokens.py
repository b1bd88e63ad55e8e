"""Validation of token files: labels and separators are not accepted as tokens."""

import base64
import random
import uuid

import pytest

from pwdist import SettingError
from pwdist_server.tokens import read_tokens

TOKEN = "9f2c41d7a0b35e68" * 4
NEXT_TOKEN = "n1" * 16


@pytest.mark.parametrize(
    "line",
    [
        "production-backend-token",
        "PRODUCTION_BACKEND_TOKEN",
        "ProductionBackendTokenV2",
        "productionbackendtoken",
        "k8s.prod.eu-west-1.example.org",
        "rotated-on-2027-01-10",
        "-" * 30,
        "-------prod-------------",
    ],
)
def test_label_or_separator_is_rejected_unless_commented_out(tmp_path, line):
    (path := tmp_path / "tokens").write_text(f"{TOKEN}\n{line}\n")
    for arguments in (path, None), (None, path.read_text()):
        with pytest.raises(SettingError, match=r"Line 2 .* label or a separator") as exception_info:
            read_tokens(*arguments)
        assert line not in str(exception_info.value).replace(str(path), "")
    path.write_text(f"{TOKEN}\n# {line}\n")
    assert read_tokens(path, None) == [TOKEN]


@pytest.mark.parametrize(
    "encode",
    [
        bytes.hex,
        lambda data: data.hex().upper(),
        lambda data: str(uuid.UUID(bytes=data)),
        lambda data: base64.b64encode(data).decode(),
        lambda data: base64.urlsafe_b64encode(data).decode().rstrip("="),
    ],
)
def test_random_tokens_are_accepted(tmp_path, encode):
    rng = random.Random(0)
    tokens = [encode(rng.randbytes(16)) for _ in range(500)]
    (path := tmp_path / "tokens").write_text("\n".join(tokens))
    assert read_tokens(path, None) == tokens


def test_token_file_accepts_bom_crlf_and_comments_and_rejects_invalid_content(tmp_path):
    path, text = tmp_path / "tokens", f"# rotated\r\n{TOKEN} \r\n\r\n{NEXT_TOKEN}"
    path.write_bytes(text.encode("utf-8-sig"))
    assert read_tokens(path, "v" * 20 + "=\n") == ["v" * 20 + "=", TOKEN, NEXT_TOKEN]
    for invalid_content in text.encode("utf-16"), b"", b"short", f"TOKEN={TOKEN}".encode():
        path.write_bytes(invalid_content)
        with pytest.raises(SettingError, match="one token a line, in UTF-8") as exception_info:
            read_tokens(path, None)
        assert TOKEN not in str(exception_info.value)
