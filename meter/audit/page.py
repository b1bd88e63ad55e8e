"""The HTML report. It is rendered only from an `Audit`, so it cannot contain a password."""

import os
import shlex
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from meter.audit import summaries
from meter.audit.comparison import compare
from meter.audit.results import Audit, PolicyAudit, Share
from meter.policy.policy import PRESETS
from pwdist.report.page import (
    Page,
    Step,
    build_blocklist_step,
    render_details,
    render_figure,
    render_heading,
    render_paragraph,
)
from pwdist.report.plots import create_axes, label_axes
from pwdist.report.table import format_guess_count, format_percent

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MARKERS = "sD^vPX"
_METHOD_DESCRIPTION = (
    "The accounts were halved at random. The attacker learned from one half, and was tried on the "
    "other. It knows each policy, and wastes no guess on what that refuses. It tries the first "
    "half's passwords, the most used first, and the orders of the default model and of a model "
    "built on that half. Offline losses rest mostly on those models' guess numbers, which err low. "
    "A site blocklist or model is tested as made from the first half. The commands above make it "
    "from every account, so it refuses somewhat more."
)


def write_report(
    audit: Audit,
    path: str | os.PathLike[str],
    *,
    corpus_name: str = "CORPUS",
    model_name: str | None = None,
    breaches_name: str | None = None,
    beside: Audit | None = None,
    beside_name: str = "the other corpus",
) -> None:
    """Write an audit as one self-contained HTML page.

    Args:
        audit: The audit to report.
        path: The output file, which only its owner can read.
        corpus_name: The corpus, as shown in the heading and as shell arguments in the suggested
            commands.
        model_name: The audited model file, for the suggested commands.
        breaches_name: The audited breach file, for the suggested commands.
        beside: Another audit to compare with.
        beside_name: The display name of `beside`.

    Raises:
        MissingExtraError: matplotlib is not installed.
    """
    online = _plot_losses(audit, lambda policy: policy.online_loss, "online", audit.target)
    offline = _plot_losses(
        audit, lambda policy: policy.offline_loss, "offline", audit.offline_target
    )
    advised_standards, *other_standards = (
        summaries.build_standards_table(audit, name).render_html() for name in audit.standards
    )
    body = [
        render_heading("What each policy costs and buys"),
        summaries.build_policies_table(audit).render_html(),
        render_figure(
            online,
            "Lower is safer, and further left is kinder to users. Bars are 95% intervals. "
            "Thresholds under 10^6 guesses are never advised.",
        ),
        render_figure(offline, "The same, if the password hashes are stolen."),
        summaries.build_reasons_table(audit).render_html(),
        summaries.build_differences_table(compare(audit, beside), beside_name).render_html()
        if beside
        else "",
        render_heading("Standards"),
        advised_standards,
        render_details("The other policies against the standards", *other_standards)
        if other_standards
        else "",
        render_details(
            "Every threshold that was tried", summaries.build_sweep_table(audit).render_html()
        ),
        render_details("How this was measured", render_paragraph(_METHOD_DESCRIPTION)),
    ]
    Page(
        title="Password audit",
        corpus_name=corpus_name,
        accounts=audit.accounts,
        figures=_build_key_figures(audit),
        findings=summaries.describe_findings(audit),
        steps=_build_steps(audit, corpus_name, model_name, breaches_name),
        body=body,
        warnings=audit.notes,
    ).write(path)


def _build_key_figures(audit: Audit) -> list[tuple[str, str]]:
    guesses = format_guess_count(audit.online_guesses)
    captions = [
        (audit.baseline, f"fell to a simulated attack of {guesses} each, with no policy"),
        (audit.advised, "fell under the advised policy"),
    ]
    losses = [
        (
            format_percent(policy.online_loss.share),
            f"of {policy.online_loss.accounts:,} tested accounts {caption}",
        )
        for policy, caption in captions
        if policy.is_measurable
    ]
    refused = format_percent(audit.advised.refused_share)
    return [*losses, (refused, "of today's passwords would be refused by the advised policy")]


def _build_steps(
    audit: Audit, corpus_name: str, model_name: str | None, breaches_name: str | None
) -> list[Step]:
    """Return the commands that deploy the advised policy."""
    policy, site_model = audit.advised, audit.site_model
    name = site_model.policy if site_model and policy.uses_site_model else policy.name
    steps, options = [], ["--policy", name]
    serve_purpose = "Serve the meter."
    if policy.kind == "given" and name not in PRESETS and not Path(name).is_file():
        options = ["--policy", "advised.toml"]
        serve_purpose = f'Save the settings of "{name}" as advised.toml, and serve the meter.'
    elif policy.kind != "given":
        options = ["--policy", "advised.toml"]
        settings = [f"min_length = {policy.min_length}", f"min_guesses = {policy.min_guesses:.0f}"]
        if policy.kind == "blocklist":
            settings.append('blocklist_file = "blocklist.txt"')
            steps.append(build_blocklist_step(corpus_name))
        steps.append(
            Step("Write the policy.", "\n".join(["cat > advised.toml <<END", *settings, "END"]))
        )
    site_words = [word for text in audit.site_words for word in ("--site-word", text)]
    if policy.uses_site_model:
        command = f"pwdist build {corpus_name} {shlex.join([*site_words, '-o', 'site.pwm'])}"
        steps.append(Step("Build the site's model.", command))
        options += ["--model", "site.pwm"]
    else:
        options += ["--model", model_name, *site_words] if model_name else site_words
    options += ["--breaches", breaches_name] if breaches_name else []
    return [*steps, Step(serve_purpose, shlex.join(["pwdist", "serve", *options]))]


def _plot_losses(
    audit: Audit, get_loss: Callable[[PolicyAudit], Share], attack: str, target: float | None
) -> Axes:
    def get_coordinates(*policies: PolicyAudit) -> tuple[list[float], list[float]]:
        measured = [policy for policy in policies if policy.is_measurable]
        return [policy.refused_share for policy in measured], [
            get_loss(policy).share for policy in measured
        ]

    ax = create_axes()
    sweep = [policy for policy in audit.sweep if not policy.uses_site_model]
    thresholds = [policy for policy in sweep if policy.kind == "threshold"]

    ax.plot(*get_coordinates(*thresholds), ".-", color="grey", label="rising thresholds")
    site_models = [policy for policy in audit.sweep if policy.uses_site_model]
    blocklists = [policy for policy in sweep if policy.kind == "blocklist"]
    for index, policy in enumerate([audit.baseline, *blocklists, *audit.policies, *site_models]):
        if not policy.is_measurable:
            continue
        name = "site's blocklist" if policy.kind == "blocklist" else policy.name
        name = "with a site model" if policy.uses_site_model else name
        marker = _MARKERS[index % len(_MARKERS)]
        (line,) = ax.plot(
            *get_coordinates(policy), marker, clip_on=False, label=name.replace("$", r"\$")
        )
        interval = get_loss(policy).low, get_loss(policy).high
        ax.plot([policy.refused_share] * 2, interval, color=line.get_color())
    if audit.advised.is_measurable:
        ax.plot(
            *get_coordinates(audit.advised), "ko", markersize=15, fillstyle="none", label="advised"
        )
    if target:
        ax.axhline(target, color="black", linestyle=":", linewidth=1, label="target")
    max_loss = max(
        *get_coordinates(audit.baseline, *audit.policies, *audit.sweep)[1], target or 0, 1e-4
    )
    ax.set(xlim=(-0.03, 1.03), ylim=(0, 1.05 * max_loss))
    ax.xaxis.set_major_formatter(lambda share, _: f"{share:.0%}")
    return label_axes(ax, "passwords refused", f"accounts lost {attack}")
