"""The settings of `memkernel demo`, for the server that Binder starts."""

import os
from pathlib import Path

from memkernel.demo.lab import demo_settings

config = get_config()  # noqa: F821
for setting, value in demo_settings(Path(os.environ["MEMKERNEL_STORE"]).parent).items():
    section, name = setting.split(".")
    config[section][name] = value
