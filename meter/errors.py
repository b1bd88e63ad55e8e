"""The meter's exceptions. No message contains a password."""

from pwdist.errors import PwdistError


class InputError(PwdistError, ValueError):
    """A password or a user input exceeds a limit, or is not a str.

    Attributes:
        code: A stable identifier, such as "password_too_long" or "not_text".
        index: The zero-based index of the invalid row in a batch, or None.
    """

    def __init__(self, code: str, message: str, index: int | None = None) -> None:
        super().__init__(code, message, index)
        self.code = code
        self.index = index

    def __str__(self) -> str:
        return str(self.args[1])


class BreachFileError(PwdistError, ValueError):
    """A breach file is truncated, corrupt or of an unsupported format."""


class ModelError(PwdistError, ValueError):
    """A model file is truncated, corrupt or of an unsupported format."""
