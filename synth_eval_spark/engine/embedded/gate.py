"""Start Sail so that it serves the run's own connections, and never anyone else's. This needs Linux, but no privilege.

Sail listens on a TCP port, which has no password. But to accept a connection takes a file descriptor, and a process
can limit its own. So Sail starts with none to spare, the run's connections queue up first, Sail gets exactly one for
each, and the port is closed before the limit is lifted.
"""

import fcntl
import os
import resource
import socket
import stat
import struct
import termios
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from synth_eval_spark.engine.embedded.relay import GREETING, listening_at

_PATIENCE_SECONDS = 60
_QUEUE_LENGTH = struct.Struct("24xI")  # Where a listening socket's TCP_INFO has it.


class NotPrivate(Exception):
    """The process must end, with its limit still in place."""


class Gate:
    """Make it before any thread starts, so that every descriptor below those that it sets aside stays in use."""

    def __init__(self, lines: Sequence[socket.socket], scratch: Path) -> None:
        self._lines = lines
        self._dead_end = listening_at(scratch / "dead-end")
        (scratch / "dead-end").unlink()
        self._for_port, *self._for_lines = (os.open(os.devnull, os.O_RDONLY) for _ in range(1 + len(lines)))

    def start(self, server: Any) -> None:
        usual = resource.getrlimit(resource.RLIMIT_NOFILE)
        resource.setrlimit(resource.RLIMIT_NOFILE, (self._for_port + 1, usual[1]))
        for descriptor in (self._for_port, *self._for_lines):
            os.close(descriptor)
        server.start()
        port = socket.socket(fileno=self._for_port)
        try:
            self._queue_first(port)
            resource.setrlimit(resource.RLIMIT_NOFILE, (self._for_lines[-1] + 1, usual[1]))
            _wait_until(lambda: all(map(_is_socket, self._for_lines)))
        finally:
            port.shutdown(socket.SHUT_RDWR)  # This turns away whoever else is in the queue.
        # Sail would try a closed port again without pause. On a socket that no one can reach, it waits for ever.
        os.dup2(self._dead_end.fileno(), port.detach())
        resource.setrlimit(resource.RLIMIT_NOFILE, usual)
        for line in self._lines:
            line.close()

    def _queue_first(self, port: socket.socket) -> None:
        for line in self._lines:
            line.setblocking(True)  # The user's program may have set a default time limit for sockets.
            line.connect(port.getsockname())
            line.sendall(GREETING)
        _wait_until(lambda: all(map(_is_acknowledged, self._lines)))  # Then each is sure to be in the queue.
        (queued,) = _QUEUE_LENGTH.unpack(port.getsockopt(socket.IPPROTO_TCP, socket.TCP_INFO, _QUEUE_LENGTH.size))
        if queued > len(self._lines):
            raise NotPrivate("another program tried to connect to it, and was turned away")
        if queued < len(self._lines):
            raise NotPrivate("this system does not say who is waiting to connect to it")


def _is_acknowledged(line: socket.socket) -> bool:
    return not any(fcntl.ioctl(line, termios.TIOCOUTQ, bytes(4)))


def _is_socket(descriptor: int) -> bool:
    try:
        return stat.S_ISSOCK(os.fstat(descriptor).st_mode)
    except OSError:
        return False


def _wait_until(is_done: Callable[[], bool]) -> None:
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while not is_done():
        if time.monotonic() > deadline:
            raise NotPrivate("it did not take the run's own connections")
        time.sleep(0.001)
