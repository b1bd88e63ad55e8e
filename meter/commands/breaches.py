"""`pwdist breaches`: build a breach file."""

from pathlib import Path
from typing import Any

import click

from pwdist.cli import json_option, print_result
from pwdist.commands.options import (
    OUTPUT,
    READER_OPTIONS,
    install_termination_handlers,
    validate_output_paths,
)
from pwdist.reading.options import ReadOptions


@click.command("breaches")
@click.argument("sources", metavar="SOURCE...", nargs=-1, required=True)
@click.option(
    "-o",
    "--output",
    type=OUTPUT,
    required=True,
    help="The file to write. One that is in use may be replaced.",
)
@click.option(
    "--min-count",
    type=click.IntRange(1, 100_000),
    default=1,
    show_default=True,
    help="Keep only what was seen so many times, in all sources together.",
)
@click.option(
    "--format",
    "source_format",
    type=click.Choice(["sha1", "list", "uniq", "csv"]),
    help="Hashes, or one of the forms of passwords.  [default: detected]",
)
@click.option("--allow-partial", is_flag=True, help="Build from an incomplete download too.")
@READER_OPTIONS["encoding"]
@READER_OPTIONS["password_column"]
@READER_OPTIONS["count_column"]
@READER_OPTIONS["quotes"]
@json_option
def command(
    sources: tuple[str, ...],
    output: Path,
    min_count: int,
    source_format: str | None,
    allow_partial: bool,
    as_json: bool,
    **read_options: Any,
) -> None:
    """Build a breach file from SHA-1 hashes or from passwords.

    A SOURCE is Have I Been Pwned's download, as one file or a directory of ranges, or any list of
    passwords, or - for standard input.
    """
    from meter.policy.breaches.header import MIN_COUNTS_BY_CLASS
    from meter.policy.breaches.sources import SourceReader
    from meter.policy.breaches.writer import write_breaches

    validate_output_paths(sources, {"output": output})
    options = ReadOptions(
        format=None if source_format == "sha1" else source_format, progress=True, **read_options
    )
    reader = SourceReader(
        sources, options, are_hashes=source_format == "sha1", allow_partial=allow_partial
    )
    with install_termination_handlers():
        header = write_breaches(reader.read_batches(), output, min_count, progress=True)

    file_summary = ", ".join(
        f"{n:,} file{'s' * (n > 1)} of {format_name}" for format_name, n in reader.forms.items()
    )
    skipped = [f"Skipped {n:,} lines ({reason})." for reason, n in reader.skipped.items() if n]
    click.echo(
        " ".join([f"Read {file_summary}.", *skipped, *dict.fromkeys(reader.notes)]), err=True
    )
    hash_count = sum(header.class_sizes)
    classes = zip(MIN_COUNTS_BY_CLASS, header.class_sizes, strict=True)
    result = {
        "path": str(output),
        "hashes": hash_count,
        "bytes": header.file_size,
        "classes": [{"min_count": threshold, "hashes": size} for threshold, size in classes],
    }
    print_result(
        result,
        as_json,
        lambda: f"Wrote {output}: {hash_count:,} hashes in {header.file_size:,} bytes.",
    )
