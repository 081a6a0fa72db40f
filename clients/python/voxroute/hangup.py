"""Tells the SIGHUP of a closing terminal, which stops a server, from an operator's."""

import errno
import math
import os
import signal
import threading
import time
from collections.abc import Callable

_POLL_SECONDS = 0.2
# Some terminals signal before they close, and some after.
_TOGETHER_SECONDS = 3.0


class TerminalWatch:
    """Make it before SIGHUP gets a handler, so that `nohup` is obeyed."""

    def __init__(self, on_hangup: Callable[[], object]) -> None:
        """`on_hangup` is called on another thread."""
        self._signalled_at = -math.inf
        if signal.getsignal(signal.SIGHUP) is not signal.SIG_IGN and _has_terminal():
            threading.Thread(target=self._watch, args=[on_hangup], daemon=True).start()

    def notice_sighup(self) -> None:
        self._signalled_at = time.monotonic()

    def _watch(self, on_hangup: Callable[[], object]) -> None:
        while _has_terminal():
            time.sleep(_POLL_SECONDS)
        lost_at = time.monotonic()
        # With no signal, it was disowned, and is meant to outlive the terminal.
        while time.monotonic() < lost_at + _TOGETHER_SECONDS:
            time.sleep(_POLL_SECONDS)
            if self._signalled_at > lost_at - _TOGETHER_SECONDS:
                on_hangup()
                return


def _has_terminal() -> bool:
    try:
        os.close(os.open(os.ctermid(), os.O_RDONLY | os.O_NONBLOCK))
    except OSError as error:
        return error.errno in (errno.EMFILE, errno.ENFILE)  # Running out of files is no hangup.
    return True
