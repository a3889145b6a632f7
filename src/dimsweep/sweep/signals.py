"""Lets Ctrl-C and SIGTERM stop a sweep between two writes, and not in the middle of one."""

import signal
import threading
from time import monotonic
from typing import Any, Self

RESUME = "Finished trials are kept: repeat the command to resume."


class Interrupted(KeyboardInterrupt):
    def __init__(self, number: int) -> None:
        super().__init__(RESUME)
        self.exit_status = 128 + number


class DeferredSignals:
    """The first signal is only noted. A second one interrupts at once."""

    def __init__(self) -> None:
        self.received: int | None = None
        self._received_at = 0.0
        self._previous: dict[int, Any] = {}

    def __enter__(self) -> Self:
        if threading.current_thread() is threading.main_thread():
            for number in (signal.SIGINT, signal.SIGTERM):
                self._previous[number] = signal.signal(number, self._note)
        return self

    def __exit__(self, *_: object) -> None:
        for number, handler in self._previous.items():
            signal.signal(number, handler)

    def _note(self, number: int, _: object) -> None:
        self.check()
        self.received, self._received_at = number, monotonic()

    @property
    def seconds_since(self) -> float:
        """Since the signal, or 0 without one."""
        return monotonic() - self._received_at if self.received else 0.0

    def check(self) -> None:
        if self.received:
            raise Interrupted(self.received)
