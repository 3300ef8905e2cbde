"""File locks. The system drops them with their process, so a crash leaves none behind."""

import errno
import fcntl
import logging
from pathlib import Path
from typing import IO

_UNSUPPORTED = (errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP)


def lock(path: Path, *, shared: bool = False, wait: bool = True) -> IO[str]:
    """An open file that holds the lock until it is closed. Without `wait`, raises BlockingIOError."""
    path.parent.mkdir(parents=True, exist_ok=True)
    handle = path.open("a+")
    try:
        fcntl.flock(handle, (fcntl.LOCK_SH if shared else fcntl.LOCK_EX) | (0 if wait else fcntl.LOCK_NB))
    except OSError as error:
        if error.errno not in _UNSUPPORTED:
            handle.close()
            raise
        # Some cluster file systems are mounted without locks.
        logging.getLogger(__name__).warning("%s cannot be locked. Start only one run at a time.", path)
    return handle
