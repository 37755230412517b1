"""Worker processes on one socket. One that dies or overruns is replaced."""

import os
import select
import signal
import socket
from collections.abc import Callable
from contextlib import suppress
from http.server import BaseHTTPRequestHandler

from spamnb.errors import describe
from spamnb.filtering.handle import StoreHandle
from spamnb.filtering.learning import queue
from spamnb.frontends.server.metrics import Lately, Metrics, exposition
from spamnb.frontends.server.worker import Worker, log

_SIGNALS = (signal.SIGTERM, signal.SIGINT, signal.SIGHUP)
_TICK_SECONDS = 0.1
_GRACE_SECONDS = 10  # for a worker that overran to answer its other clients


class Supervisor:
    def __init__(self, handle: StoreHandle, make_server: Callable[[Metrics], Worker], overrun_seconds: float) -> None:
        self._handle, self._make_server, self._overrun_seconds = handle, make_server, overrun_seconds
        self._workers: dict[int, Metrics] = {}
        self._retiring: set[int] = set()
        self._ended = Metrics(Lately())
        self._is_stopping = False
        for number in _SIGNALS:
            signal.signal(number, self._pass_on)

    def _pass_on(self, number: int, _: object) -> None:
        self._is_stopping |= number != signal.SIGHUP
        for worker in list(self._workers):
            with suppress(ProcessLookupError):
                os.kill(worker, number)

    def run(self, listener: socket.socket, workers: int, metrics_listener: socket.socket | None) -> None:
        """Serve until SIGTERM or SIGINT, and then until the requests in hand are answered."""
        self._handle.release()  # a worker must inherit no connection
        scrapers = [metrics_listener] if metrics_listener else []
        while self._workers or not self._is_stopping:
            while len(self._workers) - len(self._retiring) < workers and not self._is_stopping:
                self._start(listener, scrapers)
            if self._is_stopping:
                listener.close()
            for ready in select.select(scrapers, [], [], _TICK_SECONDS)[0]:
                self._answer_scrape(ready)
            self._look_after()

    def _start(self, listener: socket.socket, inherited: list[socket.socket]) -> None:
        metrics = Metrics(self._ended.lately)
        signal.pthread_sigmask(signal.SIG_BLOCK, _SIGNALS)  # until each side has its handlers
        if worker := os.fork():
            self._workers[worker] = metrics
            signal.pthread_sigmask(signal.SIG_UNBLOCK, _SIGNALS)
            return
        try:
            for each in inherited:
                each.close()
            server = self._make_server(metrics)
            for number in _SIGNALS:
                signal.signal(number, server.reopen if number == signal.SIGHUP else server.stop)
            signal.pthread_sigmask(signal.SIG_UNBLOCK, _SIGNALS)
            with self._handle:
                server.run(listener)
        except BaseException as error:
            log.error("a worker failed: %s", describe(error))
            os._exit(1)
        os._exit(0)

    def _look_after(self) -> None:
        for worker, metrics in list(self._workers.items()):
            overrun = metrics.stalled_seconds - self._overrun_seconds
            if os.waitpid(worker, os.WNOHANG)[0]:
                self._ended.absorb(self._workers.pop(worker))
                if worker not in self._retiring and not self._is_stopping:
                    self._replace(worker, "died")
                self._retiring.discard(worker)
            elif overrun > _GRACE_SECONDS:
                os.kill(worker, signal.SIGKILL)
            elif overrun > 0 and worker not in self._retiring:
                self._retiring.add(worker)
                self._replace(worker, "overran")
                os.kill(worker, signal.SIGTERM)

    def _replace(self, worker: int, what: str) -> None:
        log.error("worker %d %s, and is replaced", worker, what)
        self._ended.count("worker_restarts")

    def _answer_scrape(self, listener: socket.socket) -> None:
        waiting, _ = queue.contents(queue.folder_of(self._handle.location))
        gauges = {
            "spamnb_queue_depth": ("Moved messages that wait to be learned.", len(waiting)),
            "spamnb_workers": ("Worker processes.", len(self._workers) - len(self._retiring)),
        }
        page = exposition([self._ended, *self._workers.values()], gauges).encode()

        class Scrape(BaseHTTPRequestHandler):
            timeout = 1

            def do_GET(self) -> None:
                self.send_response(200)
                self.send_header("Content-Type", "text/plain; version=0.0.4")
                self.send_header("Content-Length", str(len(page)))
                self.end_headers()
                self.wfile.write(page)

            def log_message(self, *_: object) -> None:
                pass

        with suppress(OSError):
            client, address = listener.accept()
            with client:
                Scrape(client, address, None)  # type: ignore[arg-type]
