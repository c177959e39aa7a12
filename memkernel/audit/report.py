"""An audit as one HTML file, which runs no script and asks for nothing from elsewhere."""

from collections.abc import Sequence
from html import escape
from pathlib import Path
from typing import TYPE_CHECKING

from memkernel.audit import overview
from memkernel.audit.findings import Finding
from memkernel.curation.publishing import Contents, Exported, publish_file
from memkernel.model.errors import Stale
from memkernel.model.stylesheet import STYLESHEET
from memkernel.model.views import Cells, Passage, View, counted, local_time, some_ids

if TYPE_CHECKING:
    from memkernel.audit.result import Audit

_FINDINGS_FOR_EACH_RULE = 200
_SAMPLES = 5
_IDS = 50
_PAGE = """<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width"><title>Memory audit</title>
<style>
:root{{color-scheme:light dark;--jp-ui-font-family:system-ui,sans-serif}}
@media (prefers-color-scheme:dark){{:root{{--jp-ui-font-color1:#ddd;--jp-ui-font-color2:#aaa;
--jp-border-color2:#444;--jp-error-color1:#ff7b72}}}}
body{{font:13px/1.45 system-ui,sans-serif;max-width:70em;margin:2em auto;padding:0 1em}}
h1{{font-size:20px;margin:0}}
details{{border-top:1px solid #8884;padding:6px 0}}
summary{{cursor:pointer;font-size:14px}}
{stylesheet}
</style></head><body><h1>Memory audit</h1>{body}</body></html>
"""


def save(audit: "Audit", path: object, *, text: bool, overwrite: bool) -> Exported:
    # Evidence can repeat the words of any member, whether or not it is among the samples.
    numbers = {record.number for finding in audit for record in finding.members}

    def write(file: Path) -> Contents:
        if audit.curator.is_outdated():
            raise Stale("This audit may hold text that has since been forgotten. Audit again.")
        file.write_text(_page(audit, text=text), "utf-8")
        return Contents(len(numbers), numbers if text else ())

    return publish_file(audit.curator.access, "report", path, write, overwrite=overwrite)


def _page(audit: "Audit", *, text: bool) -> str:
    access = audit.curator.access
    made = f"Made on {local_time(audit.moment.at, access.clock.zone)} ({access.clock.zone})."
    holds = "It quotes memories: keep it as private as the store." if text else ""
    parts = [
        overview.bare(View(audit.headline(), notes=[f"{made} {holds}", *audit.notes])),
        overview.html(audit, named=text),
        *(_section(own, text=text) for own in audit.by_rule()),
    ]
    return _PAGE.format(stylesheet=STYLESHEET + overview.STYLE, body="\n".join(parts))


def _section(findings: Sequence[Finding], *, text: bool) -> str:
    rule, shown = findings[0].spec, findings[:_FINDINGS_FOR_EACH_RULE]
    blocks = "".join(overview.block(f.rows(_SAMPLES) if text else _ids_only(f)) for f in shown)
    notes = [f"Showing the largest {len(shown)} of {len(findings):,}."] * (
        len(shown) < len(findings)
    )
    size = f"{counted(overview.flagged(findings), 'record')} in {counted(len(findings), 'finding')}"
    return (
        f"<details{' open' * (rule.severity == 'high')}>"
        f"<summary><b>{escape(rule.name)}</b> · {rule.severity} · {size}</summary>"
        f"{overview.bare(View(notes=[rule.advice]))}{blocks}"
        f"{overview.bare(View(notes=notes))}</details>"
    )


def _ids_only(finding: Finding) -> Cells:
    ids = finding.ids
    return [[f"{len(ids):,}", Passage(some_ids(ids, _IDS))]]
