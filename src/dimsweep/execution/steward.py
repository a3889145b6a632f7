"""What runs inside a Dask scheduler that outlives the command which uses it."""

import asyncio
from contextlib import suppress
from math import ceil
from typing import Any

from distributed import SchedulerPlugin


def prefix_of(client: str) -> str:
    """How the name of each plugin and queue that belongs to this client starts."""
    return f"dimsweep-{client}-"


class Steward(SchedulerPlugin):
    """Asks an adaptive cluster for the workers that drivers can use, and clears up after them."""

    idempotent = True

    def __init__(self, name: str) -> None:
        self.name = name
        self.wanted: dict[str, int] = {}  # jobs at once, for each driver's client
        self._chores: set[asyncio.Task[Any]] = set()

    async def start(self, scheduler: Any) -> None:
        usual = scheduler.adaptive_target

        def target(target_duration: float | None = None) -> int:
            threads = scheduler.total_nthreads / len(scheduler.workers) if scheduler.workers else 1
            return max(int(usual(target_duration)), ceil(sum(self.wanted.values()) / threads))

        # Dask counts only submitted tasks, and a driver submits none before a worker is free.
        scheduler.adaptive_target = scheduler.handlers["adaptive_target"] = target

    def remove_client(self, scheduler: Any, client: str) -> None:
        """Dask calls this whether the driver closed its connection or was killed."""
        if self.wanted.pop(client, None) is None:
            return
        queues = scheduler.extensions["queues"]
        for name in list(queues.queues):
            if name.startswith(prefix_of(client)):
                queues.release(name)
        for name in scheduler.worker_plugins:
            if name.startswith(prefix_of(client)):
                chore = asyncio.create_task(_unregister(scheduler, name))
                self._chores.add(chore)  # the event loop alone would not keep it alive
                chore.add_done_callback(self._chores.discard)


async def _unregister(scheduler: Any, plugin: str) -> None:
    with suppress(OSError):  # a worker that has died holds nothing
        await scheduler.unregister_worker_plugin(None, plugin)


def record_want(steward: str, client: str, jobs: int, dask_scheduler: Any) -> None:
    dask_scheduler.plugins[steward].wanted[client] = jobs
