"""The look of HTML results. Colours come from the JupyterLab theme, so dark mode follows."""

# Selectors repeat .mk to outrank JupyterLab's rules for rendered tables.
STYLESHEET = "".join(
    line.strip()
    for line in """
.mk{--quiet:var(--jp-ui-font-color2,#666);--line:var(--jp-border-color2,#ddd);
  font:13px/1.45 var(--jp-ui-font-family,sans-serif);max-width:70em}
.mk .mk-headline{font-weight:600;margin:2px 0 4px;overflow-wrap:anywhere}
.mk.mk.mk table{border-collapse:collapse;table-layout:auto;margin:0 0 6px;font-size:inherit}
.mk.mk.mk table:has(.mk-passage){width:100%}
.mk.mk.mk tr{background:none}
.mk.mk.mk :is(th,td){text-align:left;vertical-align:top;padding:5px 16px 5px 0;max-width:none;
  border-bottom:1px solid var(--line)}
.mk.mk.mk th{color:var(--quiet);font-size:11px;font-weight:500;white-space:nowrap}
.mk.mk.mk .mk-label{white-space:nowrap;font-variant-numeric:tabular-nums}
.mk.mk.mk .mk-label:first-child{color:var(--quiet)}
.mk.mk.mk .mk-bar+.mk-label{white-space:normal}
.mk.mk.mk .mk-passage{width:100%;min-width:16em}
.mk .mk-text{white-space:pre-line;overflow-wrap:anywhere;unicode-bidi:plaintext}
.mk .mk-detail{color:var(--quiet);font-size:11.5px;overflow-wrap:anywhere}
.mk .mk-note{color:var(--jp-ui-font-color1,#333);margin:2px 0;overflow-wrap:anywhere}
.mk mark{background:rgba(255,193,7,.35);color:inherit;border-radius:2px}
.mk .mk-badge{border:1px solid var(--jp-warn-color1,#e80);border-radius:9px;font-size:11px;
  padding:0 6px;margin-right:6px;white-space:nowrap}
.mk.mk.mk .mk-bar{white-space:nowrap}
.mk .mk-number{display:inline-block;width:3em;text-align:right;margin-right:8px;
  font-variant-numeric:tabular-nums}
.mk .mk-track{display:inline-block;width:64px}
.mk table:not(:has(.mk-text mark,.mk-detail)) .mk-track{width:130px}
.mk .mk-track span{display:block;height:8px;border-radius:2px}
.mk .mk-plus{background:var(--jp-brand-color1,#1976d2)}
.mk .mk-minus{background:var(--jp-warn-color1,#e80)}
.mk .mk-document{font-size:14px;line-height:1.55;overflow-wrap:anywhere;margin:6px 0}
.mk.mk .mk-document :is(h1,h2,h3,h4,h5,h6){font-size:14px;font-weight:600;margin:14px 0 4px}
.mk.mk .mk-document :is(h1,h2){font-size:16px}
.mk.mk .mk-document :is(p,ul,ol,blockquote){margin:0 0 8px}
.mk.mk .mk-document :is(p,li,h1,h2,h3,h4,h5,h6){unicode-bidi:plaintext;text-align:start;
  text-transform:none;letter-spacing:0;color:inherit}
.mk.mk.mk .mk-document table:not(:has(.mk-label,.mk-passage)){display:block;overflow-x:auto;
  overflow-wrap:normal}
.mk.mk .mk-document :is(ul,ol){padding-inline:22px 0}
.mk.mk .mk-document li>:is(ul,ol){margin:0}
.mk.mk .mk-document blockquote{padding:0 12px;border:0;
  border-inline-start:3px solid var(--line)}
.mk.mk .mk-document code{font:12.5px var(--jp-code-font-family,monospace);padding:1px 4px;
  background:var(--jp-layout-color2,#eee);border-radius:3px}
.mk.mk .mk-document pre{font:12.5px/1.5 var(--jp-code-font-family,monospace);margin:0 0 8px;
  padding:8px 10px;white-space:pre-wrap;word-break:normal;overflow-wrap:anywhere;
  border:1px solid var(--line);border-radius:4px}
.mk.mk .mk-document pre code{background:none;padding:0}
.mk.mk .mk-document a:is([href],[role]){color:var(--jp-content-link-color,#1976d2);cursor:pointer}
.mk.mk .mk-document a.mk-cite{font-size:11px;border:1px solid var(--line);border-radius:9px;
  padding:0 6px;white-space:nowrap}
.mk.mk.mk .mk-document a.mk-broken{color:var(--quiet);text-decoration:underline dashed}
.mk .mk-diff>*{display:block;text-decoration:none}
.mk .mk-diff ins{background:rgba(46,160,67,.2)}
.mk .mk-diff del{background:rgba(248,81,73,.2)}
.mk .mk-diff small{color:var(--quiet)}
.mk.mk.mk .mk-command{display:inline-block;margin:4px 0;padding:3px 8px;user-select:all}
""".splitlines()
)
