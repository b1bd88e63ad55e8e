"""Reader errors whose remedy depends on whether the caller has command-line options."""

from pwdist.errors import CorpusError


class FormatError(CorpusError):
    """An input whose format is invalid or ambiguous.

    Args:
        cause: What is wrong with the input. It never quotes a line.
        option_remedy: The command-line options that resolve it.
        file_remedy: The change to the file that resolves it, for callers without options.
    """

    def __init__(self, cause: str, option_remedy: str, file_remedy: str) -> None:
        super().__init__(cause, option_remedy, file_remedy)
        self.cause, self.option_remedy, self.file_remedy = cause, option_remedy, file_remedy

    def __str__(self) -> str:
        return f"{self.cause} {self.option_remedy}"


class EncodingError(FormatError):
    """The input is not text in the expected encoding."""

    def __init__(self, cause: str, option_remedy: str, file_remedy: str = "Save it as UTF-8."):
        super().__init__(cause, option_remedy, file_remedy)


class ColumnError(FormatError):
    """The input is a table whose password column is unknown."""


class QuotingError(FormatError):
    """The table quotes some cells as CSV does, and leaves other quotation marks bare."""


def describe_without_options(error: CorpusError) -> str:
    """Return the message of `error` for a caller that has none of the reader's options."""
    return (
        f"{error.cause} {error.file_remedy}".strip()
        if isinstance(error, FormatError)
        else str(error)
    )
