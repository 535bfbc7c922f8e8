"""Listens on a tree's socket, and gives each command to a worker with the changes up to that moment."""

import fcntl
import gc
import marshal
import os
import pickle
import select
import socket
import time
from collections.abc import Iterator
from contextlib import suppress

from siftline.index.watcher import Watcher
from siftline_cmds import client
from siftline_cmds.resident import jobs, peers
from siftline_cmds.resident.jobs import Job, frame
from siftline_cmds.resident.upkeep import Upkeep
from siftline_cmds.resident.warming import warm_up

_IDLE_SECONDS = 3600
_MAX_WORKERS = 32
_SPARE_SECONDS = 10
_MODEL_SECONDS = 600
_REQUEST_SECONDS = 0.1
_CHECK_SECONDS = 2.0
_STRANGER_SECONDS = 10
"""After so long unused, it makes way for a client of another installation or with other rights."""
_CALM_SECONDS = 0.02
"""Events and upkeep wait this long after other work, so that a burst of either is cheap."""
_BUFFER_BYTES = 1 << 20


class _Worker:
    def __init__(self, has_model: bool) -> None:
        self.channel, theirs = socket.socketpair()
        self.has_model = has_model
        self.is_outdated = False
        self.idle_since: float | None = time.monotonic()
        self.pid = os.fork()
        if not self.pid:
            # A listening socket that outlived its dispatcher would keep clients waiting.
            for name in os.listdir("/proc/self/fd"):
                with suppress(OSError):
                    is_shared = os.readlink(f"/proc/self/fd/{name}").startswith(("socket:", "anon_inode:"))
                    if is_shared and int(name) != theirs.fileno():
                        os.dup2(0, int(name), inheritable=False)
            jobs.serve(theirs)
        theirs.close()
        self.channel.settimeout(_REQUEST_SECONDS)

    def give(self, message: bytes, connection: socket.socket) -> None:
        self.idle_since = None
        socket.send_fds(self.channel, [len(message).to_bytes(4)], [connection.fileno()])
        self.channel.sendall(message)


class Dispatcher:
    def __init__(self, mark: str, lock: int) -> None:
        self._mark = mark
        self._lock = lock
        with open(mark, "rb") as file:
            self._watcher = Watcher(os.fsdecode(file.read()))
        self._installation = client.installation()
        self._upkeep = Upkeep(self._watcher, self._renew_workers)
        self._workers: list[_Worker] = []
        self._ended: list[int] = []
        self._last_search = self._calm_at = time.monotonic()
        self._is_wanted = True
        self._listener = socket.socket(socket.AF_UNIX)

    def run(self) -> None:
        if not self._has_purpose():
            return
        os.umask(0o077)
        with suppress(FileNotFoundError):
            os.remove(self._mark + ".socket")
        self._upkeep.load()
        if not self._has_purpose():
            return
        self._listener.bind(client.address(self._mark))
        self._listener.listen(128)
        wake_at = 0.0
        while self._is_wanted:
            if self._wait(wake_at):
                wake_at = min(wake_at, self._calm_at)
            elif not self._has_purpose():
                break
            else:
                self._retire_workers()
                wake_at = time.monotonic() + min(self._upkeep.step(self._last_search), _CHECK_SECONDS)

    def _has_purpose(self) -> bool:
        """Whether the tree is still there, marked and in use, and this is its one resident process."""
        if not os.path.isdir(self._watcher.root):
            for suffix in ("", ".socket", ".lock"):
                with suppress(FileNotFoundError):
                    os.remove(self._mark + suffix)
        try:
            # A search of a tree that holds the cache opens and closes this file, which drops the lock.
            fcntl.lockf(self._lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError:
            return False
        is_marked = os.path.exists(self._mark) and os.fstat(self._lock).st_nlink > 0
        return is_marked and time.monotonic() < self._last_search + _IDLE_SECONDS

    def _wait(self, wake_at: float) -> bool:
        """Deal with what arrives before then. False if it is time for upkeep."""
        now, poll = time.monotonic(), select.poll()
        busy = {each.channel.fileno(): each for each in self._workers}
        for descriptor in (self._listener.fileno(), *busy):
            poll.register(descriptor, select.POLLIN)
        if now < self._calm_at:
            wake_at = min(wake_at, self._calm_at)
        elif (events := self._watcher.fileno()) is not None:
            poll.register(events, select.POLLIN)
        ready = dict(poll.poll(max(wake_at - now, 0) * 1000))
        # A worker that has finished is taken back first, so that the next command gets it.
        for descriptor in busy.keys() & ready:
            self._take_back(busy[descriptor])
        if self._listener.fileno() in ready:
            with suppress(OSError, ValueError, EOFError, TypeError), self._listener.accept()[0] as connection:
                self._serve(connection)
        elif ready.keys() - busy.keys():
            self._watcher.drain()
        if ready:
            self._calm_at = time.monotonic() + _CALM_SECONDS
        # Work that is a second overdue goes ahead even while commands keep coming.
        return bool(ready) and time.monotonic() < wake_at + 1

    def _serve(self, connection: socket.socket) -> None:
        """Closing the connection with no answer tells the client to run the command itself."""
        is_alike = peers.is_alike(connection)
        connection.settimeout(_REQUEST_SECONDS)
        request = connection.recv(1 << 16)
        while len(request) < 4 + int.from_bytes(request[:4]) and (more := connection.recv(_BUFFER_BYTES)):
            request += more
        installation, name, *arguments = marshal.loads(request[4:])
        if not is_alike or installation != self._installation:
            self._is_wanted = time.monotonic() < self._last_search + _STRANGER_SECONDS
            return
        self._last_search = time.monotonic()
        if name == "ready":
            if not self._upkeep.is_loading:
                connection.sendall(frame(client.READY, (self._watcher.failure or "").encode()))
        elif name == "changes":
            if (changes := self._watcher.tree().changes_since(*arguments)) is not None:
                connection.sendall(frame(client.CHANGES, marshal.dumps(frozenset(changes))))
        else:
            self._hand_over(Job(name, *arguments), connection)

    def _hand_over(self, job: Job, connection: socket.socket) -> None:
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, _BUFFER_BYTES)
        message = pickle.dumps((job, self._watcher.tree("")))
        idle = [each for each in self._workers if each.idle_since and each.has_model == job.needs_model()]
        if not idle and len(self._workers) < _MAX_WORKERS:
            self._workers += (idle := [_Worker(job.needs_model())])
        if idle:
            try:
                idle[0].give(message, connection)
            except OSError:
                self._end(idle[0])

    def _take_back(self, worker: _Worker) -> None:
        with suppress(OSError):
            if worker.channel.recv(1) and not worker.is_outdated:
                worker.idle_since = time.monotonic()
                return
        self._end(worker)

    def _end(self, worker: _Worker) -> None:
        worker.channel.close()
        self._workers.remove(worker)
        self._ended.append(worker.pid)

    def _retire_workers(self) -> None:
        """Always keep one warm worker, and end the others once they have been idle for a while."""
        spare = [each for each in self._workers if each.idle_since and not each.has_model][:1]
        for each in self._workers[:]:
            patience = _MODEL_SECONDS if each.has_model else _SPARE_SECONDS
            if each.idle_since and each not in spare and each.idle_since + patience < time.monotonic():
                self._end(each)
        if all(each.has_model for each in self._workers):
            self._workers.append(_Worker(has_model=False))
        self._ended = [pid for pid in self._ended if os.waitpid(pid, os.WNOHANG)[0] != pid]

    def _renew_workers(self) -> Iterator[None]:
        """Load a new index here, so that the workers share one copy of it."""
        gc.unfreeze()
        yield from warm_up(self._watcher.tree())
        gc.collect()
        gc.freeze()
        gc.set_threshold(100_000)
        gc.enable()
        for each in self._workers[:]:
            each.is_outdated = not each.has_model
            if each.is_outdated and each.idle_since:
                self._end(each)
        self._retire_workers()
