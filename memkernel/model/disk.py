"""Looking at files that this user may not be allowed to see, and saying why one cannot be used."""

import errno
import glob
import os
from pathlib import Path
from typing import NoReturn

# Before Python 3.14, Path's own methods raise inside a folder that may not be entered.
is_file, is_folder = os.path.isfile, os.path.isdir

_NEXT_STEPS = {
    **dict.fromkeys((errno.EACCES, errno.EPERM, errno.EROFS), "Check its permissions"),
    **dict.fromkeys((errno.ENOSPC, errno.EDQUOT, errno.EFBIG), "Free some space"),
}


def may_exist(path: Path) -> bool:
    """True unless it can be seen to be gone."""
    try:
        path.stat()
    except OSError as error:
        return error.errno not in (errno.ENOENT, errno.ENOTDIR, errno.ELOOP)
    except ValueError:
        return False
    return True


def allows(path: Path, mode: int) -> bool:
    return os.access(path, mode, effective_ids=os.access in os.supports_effective_ids)


def matching(folder: Path, pattern: str) -> list[Path]:
    """What can be seen of the paths that match."""
    return sorted(folder / name for name in glob.glob(pattern, root_dir=folder))  # noqa: PTH207


def reraise(error: OSError) -> NoReturn:
    """For `os.walk`, which would take a folder that it cannot list for an empty one."""
    raise error


def cannot(verb: str, path: object, error: OSError) -> str:
    step = _NEXT_STEPS.get(error.errno or 0, "Check the path")
    return f"Cannot {verb} {path}: {error.strerror or type(error).__name__}. {step}, and try again."
