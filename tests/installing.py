"""The built wheel, installed as a user has it."""

import os
import subprocess
import sys
import sysconfig
from pathlib import Path

from tests.support import ROOT


def built_wheel(folder):
    command = [sys.executable, "-m", "build", "--wheel", "--no-isolation", "-o", folder, ROOT]
    subprocess.run(command, check=True, capture_output=True)
    (wheel,) = folder.glob("jupyter_memkernel-*-py3-none-any.whl")
    return wheel


def installed(wheel, prefix):
    """The Python of a new environment that has the wheel, and borrows our other packages."""
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", prefix], check=True)
    python = prefix / "bin" / "python"
    install = [sys.executable, "-m", "pip", "--python", python, "install", "--no-deps", wheel]
    subprocess.run(install, check=True, capture_output=True, env=os.environ | {"PYTHONPATH": ""})
    (packages,) = prefix.glob("lib/*/site-packages")
    # A folder that is added this way does not bring its own .pth files, so not the checkout.
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    ours, theirs = Path(sys.prefix, "share/jupyter"), prefix / "share/jupyter"
    for shared in (ours / "lab", *ours.glob("labextensions/*")):
        if not (link := theirs / shared.relative_to(ours)).exists():
            link.symlink_to(shared)
    return python
