"""File locks. The system drops them with their process, so a crash leaves none behind."""

import logging
from pathlib import Path
from typing import IO


def lock(path: Path, *, shared: bool = False, wait: bool = True) -> IO[str]:
    """An open file that holds the lock until it is closed. Without `wait`, raises BlockingIOError."""
    # Not a locking package, since the host may have only Snakemake; and here, since Windows lacks it.
    import fcntl

    path.parent.mkdir(parents=True, exist_ok=True)
    handle = path.open("a+")
    try:
        fcntl.flock(handle, (fcntl.LOCK_SH if shared else fcntl.LOCK_EX) | (0 if wait else fcntl.LOCK_NB))
    except BlockingIOError:
        handle.close()
        raise
    except OSError:
        # Some cluster file systems are mounted without locks, and each has its own error for that.
        logging.getLogger(__name__).warning("%s cannot be locked. Start only one run at a time.", path)
    return handle
