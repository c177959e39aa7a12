"""Starting JupyterLab on a store."""

import os
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NoReturn

Settings = Mapping[str, object]

# JupyterLab offers its news even when it has no address for it, and no option stops that.
_CONFIG = Path(__file__).parent / "config"

NO_REQUESTS: Settings = {
    "LabApp.check_for_updates_class": "jupyterlab.NeverCheckForUpdate",
    "LabApp.news_url": None,
}


def demo_settings(folder: Path) -> Settings:
    return {
        **NO_REQUESTS,
        "ServerApp.root_dir": str(folder),
        "LabApp.default_url": "/lab/tree/tour.ipynb",
        # The user's own layout lists tabs of other folders, and would be saved without them.
        "LabApp.workspaces_dir": str(folder / ".workspaces"),
        "Memkernel.show_sidebar": True,
    }


def start(store: str, settings: Settings, arguments: Sequence[str]) -> NoReturn:
    """Become JupyterLab. It refuses a setting that is given twice, so `arguments` replace ours."""
    given = {argument.partition("=")[0] for argument in arguments}
    ours = [f"--{name}={value}" for name, value in settings.items() if f"--{name}" not in given]
    command = [sys.executable, "-P", "-m", "jupyterlab", *arguments, *ours]
    os.environ["MEMKERNEL_STORE"] = store
    folders = filter(None, [os.environ.get("JUPYTER_CONFIG_PATH"), str(_CONFIG)])
    os.environ["JUPYTER_CONFIG_PATH"] = os.pathsep.join(folders)
    if sys.platform == "win32":  # There, exec gives the prompt back while the server still runs.
        sys.exit(subprocess.call(command))
    os.execv(sys.executable, command)
