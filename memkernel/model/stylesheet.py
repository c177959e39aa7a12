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
.mk.mk.mk .mk-command{display:inline-block;margin:4px 0;padding:3px 8px;user-select:all}
""".splitlines()
)
