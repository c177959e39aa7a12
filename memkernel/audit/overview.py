"""Drawing an audit: its findings by rule and source, and how the store and its faults grew.

It is plain HTML and CSS, so it follows the notebook's theme and needs nothing from elsewhere.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import datetime, timedelta
from html import escape
from itertools import accumulate
from typing import TYPE_CHECKING

from memkernel.audit.findings import Finding, source_of
from memkernel.model.records import Record
from memkernel.model.views import Cells, View, counted, printable

if TYPE_CHECKING:
    from memkernel.audit.result import Audit

# Okabe and Ito's colours, which stay apart for the colour-blind, on light and dark alike.
_COLOURS = ("#0077bb", "#e69f00", "#009e73", "#cc79a7", "#56b4e9")
_OTHER = "#999"
_COLUMNS = 40
STYLE = "".join(
    line.strip()
    for line in """
.mk-audit{display:flex;flex-wrap:wrap;gap:8px 36px;margin:6px 0 12px}
.mk-audit>div{flex:3 1 26em;min-width:0}
.mk-audit>div+div{flex:2 1 18em}
.mk-audit .mk-title{color:var(--quiet);font-size:11px;margin-bottom:4px}
.mk-audit .mk-rules{display:grid;grid-template-columns:auto auto 1fr auto;gap:3px 10px;
  align-items:center;white-space:nowrap;font-variant-numeric:tabular-nums}
.mk-audit .mk-stack{display:flex;height:11px}
.mk-audit .mk-stack span{min-width:2px}
.mk-audit .mk-grade{font-size:11px;color:var(--quiet)}
.mk-audit .mk-high{color:var(--jp-error-color1,#d32f2f);font-weight:600}
.mk-audit .mk-key{margin-top:6px;font-size:11.5px;color:var(--quiet)}
.mk-audit .mk-key>span{display:inline-block;margin-right:12px;overflow-wrap:anywhere}
.mk-audit .mk-key i{display:inline-block;width:9px;height:9px;margin-right:4px}
.mk-audit .mk-growth{display:flex;align-items:end;height:130px;gap:1px;
  border-bottom:1px solid var(--quiet)}
.mk-audit .mk-growth>span{flex:1;display:flex;align-items:end;background:#8c8c8c80}
.mk-audit .mk-growth i{flex:1;background:#d55e00}
.mk-finding .mk.mk.mk.mk tr:first-child{background:rgba(140,140,140,.12)}
.mk-finding .mk tr:first-child .mk-text{font-weight:600}
.mk-finding .mk .mk-badge{font-weight:400}
.mk-finding .mk.mk.mk.mk .mk-label{min-width:4.6em;padding-left:8px}
.mk-audit .mk-axis{display:flex;justify-content:space-between;font-size:11px;color:var(--quiet)}
""".splitlines()
)


def at_fault(findings: Iterable[Finding]) -> set[Record]:
    """The records of these findings, apart from the one that each group of copies keeps."""
    return {record for f in findings for record in f.members if record.id != f.keep}


def flagged(findings: Iterable[Finding]) -> int:
    return len(at_fault(findings))


def html(audit: "Audit", *, named: bool = True) -> str:
    """Without `named`, sources are numbered: a source's name may be somebody's."""
    if len(audit) < 2:
        return ""
    faulty = at_fault(audit)
    sources = [
        name for name, _ in Counter(sorted(map(source_of, faulty))).most_common(len(_COLOURS))
    ]
    labels = {name: name[:60] if named else f"source {n}" for n, name in enumerate(sources, 1)}
    zone = audit.curator.access.clock.zone
    growth = _growth(
        audit.outcome.examined, {r.number for r in faulty}, lambda at: at.astimezone(zone)
    )
    panels = "".join(f"<div>{p}</div>" for p in (_by_rule(audit.by_rule(), labels), growth) if p)
    classes = "mk mk-audit tex2jax_ignore mathjax_ignore"
    return printable(f'<div class="{classes}">{panels}</div>')


def bare(view: View) -> str:
    """A view's HTML, for a page that has the stylesheet already."""
    return view.html().partition("</style>")[2]


def block(rows: Cells) -> str:
    """One finding: its heading, then some of its records."""
    return f'<div class="mk-finding">{bare(View("", ["", ""], rows))}</div>'


def _by_rule(rules: Sequence[Sequence[Finding]], labels: Mapping[str, str]) -> str:
    colours = dict(zip(labels, _COLOURS, strict=False))
    counts = [
        Counter(name if name in labels else "" for name in map(source_of, at_fault(own)))
        for own in rules
    ]
    longest = max(count.total() for count in counts)
    rows = []
    for own, count in zip(rules, counts, strict=True):
        parts = "".join(
            f'<span style="width:{count[name] / longest:.2%};'
            f'background:{colours.get(name, _OTHER)}"'
            f' title="{escape(labels.get(name, "other sources"))}: {count[name]:,}"></span>'
            for name in (*labels, "")
            if count[name]
        )
        rows.append(
            f'<span class="mk-grade mk-{own[0].severity}">{own[0].severity}</span>'
            f'<span>{escape(own[0].rule)}</span><span class="mk-stack">{parts}</span>'
            f'<span>{count.total():,} <span class="mk-grade">in {counted(len(own), "finding")}'
            "</span></span>"
        )
    key = [(labels[name], colour) for name, colour in colours.items()]
    key += [("other sources", _OTHER)] if any(count[""] for count in counts) else []
    title = '<div class="mk-title">Records at fault, by rule and source</div>'
    return f'{title}<div class="mk-rules">{"".join(rows)}</div>{_key(key)}'


def _growth(
    times: Mapping[int, datetime], faulty: set[int], local: Callable[[datetime], datetime]
) -> str:
    first, last = min(times.values(), default=None), max(times.values(), default=None)
    if first is None or last is None or last - first < timedelta(hours=1):
        return ""
    step = (last - first) / _COLUMNS
    added, added_faulty = [0] * _COLUMNS, [0] * _COLUMNS
    for number, at in times.items():
        column = min((at - first) // step, _COLUMNS - 1)
        added[column] += 1
        added_faulty[column] += number in faulty
    form = "%Y-%m-%d" if last - first > timedelta(days=3) else "%Y-%m-%d %H:%M"
    columns = "".join(
        f'<span style="height:{total / len(times):.1%}" '
        f'title="{local(first + step * n):{form}}: {bad:,} of {total:,}">'
        f'<i style="height:{bad / total:.1%}"></i></span>'
        for n, (total, bad) in enumerate(
            zip(accumulate(added), accumulate(added_faulty), strict=True), 1
        )
    )
    bad = sum(added_faulty)
    key = [(f"at fault: {bad:,}", "#d55e00"), (f"the rest: {len(times) - bad:,}", "#8c8c8c80")]
    return (
        f'<div class="mk-title">Growth to {counted(len(times), "live record")}</div>'
        f'<div class="mk-growth">{columns}</div><div class="mk-axis">'
        f"<span>{local(first):{form}}</span><span>{local(last):{form}}</span></div>{_key(key)}"
    )


def _key(entries: Iterable[tuple[str, str]]) -> str:
    marks = (f'<span><i style="background:{c}"></i>{escape(name)}</span>' for name, c in entries)
    return f'<div class="mk-key">{"".join(marks)}</div>'
