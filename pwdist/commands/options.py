"""The arguments and options of every command that reads a corpus."""

import functools
import signal
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click

import pwdist
from pwdist.reading.options import FORMATS

type Command = Callable[..., Any]

INPUT = click.Path(exists=True, dir_okay=False, path_type=Path)
CORPUS = click.Path(exists=True, path_type=Path)
OUTPUT = click.Path(dir_okay=False, path_type=Path)

_MAX_LISTED_FILES = 10
READER_OPTIONS = {
    "format": click.option(
        "--format", type=click.Choice(FORMATS), help="The corpus's form.  [default: detected]"
    ),
    "encoding": click.option("--encoding", metavar="NAME", help="If not UTF-8: cp1252, utf-16..."),
    "password_column": click.option(
        "--password-column", metavar="NAME|N", help="A table's password column."
    ),
    "count_column": click.option(
        "--count-column", metavar="NAME|N", help="Its count column, or none: a row is an account."
    ),
    "quotes": click.option(
        "--no-quotes",
        "quotes",
        flag_value=False,
        default=True,
        help="Read a table whose passwords were written without CSV quoting.",
    ),
    "skip": click.option(
        "--skip",
        metavar="TEXT",
        multiple=True,
        help="A mark such as NULL that stands for no password. Repeat for more.",
    ),
    "keep_doubtful": click.option(
        "--keep-doubtful",
        is_flag=True,
        help="Count what looks like a mark, a total, a hash or a copy of a file.",
    ),
    "public": click.option(
        "--public", is_flag=True, help="The ranked list is no secret: a model may hold all of it."
    ),
    "memory_limit": click.option(
        "--memory-limit",
        metavar="SIZE",
        help="Past this, such as 2GB, counting spills to disk.  [default: half the memory]",
    ),
}


def add_corpus_options(command: Command, *, keep_passwords: bool = True) -> Command:
    """Add the CORPUS... argument and the reader's options to a command.

    Args:
        command: A callback, which receives the parsed `corpus` instead of those parameters.
        keep_passwords: Keep the plaintext as well as the counts.

    Returns:
        The decorated callback.
    """

    @functools.wraps(command)
    def run_with_corpus(sources: tuple[str, ...], **parameters: Any) -> Any:
        options = {name: parameters.pop(name) for name in READER_OPTIONS}
        validate_output_paths(sources, parameters)
        corpus = _read_and_report_corpus(
            sources, "the corpus", **options, keep_passwords=keep_passwords
        )
        return command(corpus=corpus, **parameters)

    decorated: Command = run_with_corpus
    for option in reversed(READER_OPTIONS.values()):
        decorated = option(decorated)
    return click.argument("sources", metavar="CORPUS...", nargs=-1, required=True)(decorated)


def add_spectrum_options(command: Command) -> Command:
    """Apply `add_corpus_options` without plaintext, which is faster and takes less memory.

    Args:
        command: A callback that needs only the counts of its `corpus`.

    Returns:
        The decorated callback.
    """
    return add_corpus_options(command, keep_passwords=False)


def read_second_corpus(path: Path, description: str, **options: Any) -> pwdist.Corpus:
    """Read a corpus that an option names, with CORPUS's format-independent reader options.

    Args:
        path: The corpus's file or directory.
        description: The corpus's name in messages, such as "the test corpus".
        **options: Further arguments for `read_corpus`.

    Returns:
        The corpus.

    Raises:
        click.ClickException: The corpus cannot be parsed.
    """
    parameters = click.get_current_context().params
    shared = {name: parameters[name] for name in ("skip", "keep_doubtful", "memory_limit")}
    try:
        return _read_and_report_corpus([str(path)], description, **shared, **options)
    except pwdist.CorpusError as error:
        raise click.ClickException(f"Can't read {description}. {error}") from None


def _read_and_report_corpus(
    sources: Sequence[str], description: str, **options: Any
) -> pwdist.Corpus:
    with install_termination_handlers():
        corpus = pwdist.read_corpus(*sources, **options, progress=True)
    click.echo(_format_read_summary(corpus.summary(), description), err=True)
    return corpus


def validate_output_paths(sources: tuple[str, ...], values: dict[str, Any]) -> None:
    """Check the current command's output paths before the corpus is read.

    Args:
        sources: The CORPUS... arguments.
        values: The command's other parameters, by name.

    Raises:
        click.ClickException: An output's directory does not exist, or an output would overwrite an
            input or another output.
    """
    reserved_paths = {
        Path("/dev/stdin" if name == "-" else name): "part of the corpus" for name in sources
    }
    outputs: list[Path] = []
    for option in click.get_current_context().command.params:
        value = values.get(option.name or "")
        if not value or not isinstance(option.type, click.Path):
            continue
        if option.type.exists:
            reserved_paths |= dict.fromkeys(
                map(Path, value if option.multiple else [value]), "an input"
            )
        else:
            outputs.append(Path(value))
    for output in outputs:
        target = output.resolve()
        if not target.parent.is_dir():
            raise click.ClickException(f"There is no directory {output.parent} to write to.")
        for path, description in reserved_paths.items():
            if path.resolve() in (target, *(target.parents if target.exists() else ())):
                raise click.ClickException(f"{output} is {description}. Choose another name.")
        reserved_paths[output] = "given for two outputs"


@contextmanager
def install_termination_handlers() -> Iterator[None]:
    """Raise `KeyboardInterrupt` on SIGTERM and SIGHUP, so that spill files are removed."""
    termination_signals = [
        getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)
    ]
    handled_signals = [
        signal_number
        for signal_number in termination_signals
        if signal.getsignal(signal_number) == signal.SIG_DFL
    ]
    for signal_number in handled_signals:
        signal.signal(signal_number, signal.default_int_handler)
    try:
        yield
    finally:
        for signal_number in handled_signals:
            signal.signal(signal_number, signal.SIG_DFL)


def _format_read_summary(summary: dict[str, Any], description: str) -> str:
    """Format the result of `Corpus.summary` as one paragraph."""
    files = f"{summary['files']:,} files" if summary["files"] > 1 else description
    size = f"{summary['accounts']:,} accounts, {summary['distinct']:,} distinct passwords"
    if summary["format"] == "ranked":
        size = f"{summary['distinct']:,} passwords in order, without counts"
    skipped = ", ".join(f"{lines:,} ({reason})" for reason, lines in summary["skipped"].items())
    sentences = [f"Read {files} as {summary['format']}: {size}."]
    has_counts = any(column.startswith("count") for column in summary["columns"])
    if not has_counts and summary["format"] != "ranked":
        sentences.append("Each line is counted as one account.")
    if summary["columns"]:
        sentences.append(f"Took {', '.join(summary['columns'])}.")
    sentences.append(f"Lines skipped: {skipped or 'none'}.")
    # Spark writes a hidden checksum file for each shard, so list hidden files last.
    skipped_files = sorted(summary["passed_over"], key=lambda path: Path(path).name.startswith("."))
    if skipped_files:
        unlisted_count = len(skipped_files) - _MAX_LISTED_FILES
        suffix = f" and {unlisted_count:,} more" if unlisted_count > 0 else ""
        sentences.append(
            f"Files passed over: {', '.join(skipped_files[:_MAX_LISTED_FILES])}{suffix}."
        )
    return " ".join(sentences + summary["notes"])
