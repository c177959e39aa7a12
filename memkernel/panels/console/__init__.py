"""The views that only the JupyterLab workspace has. The rest it shares with the widgets."""
