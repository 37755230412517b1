"""Waitress, as one worker of a ``Supervisor``."""

import json
import logging
import socket
import time

import waitress
from waitress import wasyncore
from waitress.channel import HTTPChannel
from waitress.task import ErrorTask

from spamnb.frontends.http import app
from spamnb.frontends.http.service import Service
from spamnb.frontends.server import Worker

_TICK_SECONDS = 0.2
_THREADS = 8  # enough for verdicts to go on while a few requests wait to learn
_LAST_SECONDS = 30


class _JsonError(ErrorTask):  # type: ignore[misc]
    """What waitress refuses by itself, such as a body past the limit, gets a reason in JSON too."""

    def execute(self) -> None:
        error = self.request.error
        body = json.dumps({"error": f"{error.reason}: {error.body}"[:300]}).encode()
        error.to_response = lambda *_: (f"{error.code} {error.reason}", [("Content-Type", "application/json")], body)
        super().execute()


class _Channel(HTTPChannel):  # type: ignore[misc]
    error_task_class = _JsonError


class Waitress(Worker):
    def __init__(self, service: Service, idle_seconds: float, most_connections: int) -> None:
        super().__init__(service.metrics, service.handle.release)
        self._service, self._idle_seconds, self._most_connections = service, idle_seconds, most_connections

    def run(self, listener: socket.socket) -> None:
        logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # it would report every request that waits
        channels: dict[int, object] = {}
        server = waitress.create_server(
            app.create(self._service),
            channels,
            sockets=[listener],
            threads=_THREADS,
            connection_limit=self._most_connections + 2,  # it counts its own two
            channel_timeout=max(int(self._idle_seconds), 1),
            cleanup_interval=1,
            max_request_body_size=self._service.policy.max_size + 1,
            ident="spamnb",
        )
        server.channel_class = _Channel

        def tick() -> None:
            self._service.metrics.beat()
            wasyncore.loop(_TICK_SECONDS, use_poll=True, map=channels, count=1)

        while self._goes_on():
            tick()
        server.del_channel()
        listener.close()
        deadline = time.monotonic() + _LAST_SECONDS
        while time.monotonic() < deadline and any(
            each.request or each.requests or each.total_outbufs_len for each in list(server.active_channels.values())
        ):
            tick()
