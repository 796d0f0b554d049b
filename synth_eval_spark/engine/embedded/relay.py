"""Join gRPC, which must dial an address, to lines: the connections that the engine accepted before its port closed.

The address is a Unix socket in a folder that only this user can open.
"""

import os
import socket
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from threading import Thread

# One is enough for any number of queries. But Sail hangs up on a run that is suspended for a minute, as by Ctrl-Z.
LINES = 16
GREETING = b"P"  # HTTP/2's first byte, which each line has sent already. Sail waits for the rest without a time limit.
_CHUNK_BYTES = 2**18


@contextmanager
def _short_name(path: Path) -> Iterator[str]:
    """A socket's path may have only 107 bytes, and the temporary folder's can be longer."""
    folder = os.open(path.parent, os.O_RDONLY)
    try:
        yield f"/proc/self/fd/{folder}/{path.name}"
    finally:
        os.close(folder)


def listening_at(path: Path) -> socket.socket:
    listener = socket.socket(socket.AF_UNIX)
    listener.setblocking(True)
    with _short_name(path) as name:
        listener.bind(name)
    listener.listen()
    return listener


@contextmanager
def relayed(lines: Sequence[socket.socket], scratch: Path) -> Iterator[str]:
    """Gives the address for gRPC."""
    with listening_at(scratch / "engine") as listener, _short_name(scratch / "engine") as name:
        Thread(target=_hand_out, args=(listener, lines), daemon=True).start()
        try:
            yield f"unix:{name}"
        finally:
            _hang_up(listener, *lines)


def _hand_out(listener: socket.socket, lines: Sequence[socket.socket]) -> None:
    with suppress(OSError):
        for line in lines:
            line.setblocking(True)
            line.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
            Thread(target=_join, args=(listener.accept()[0], line), daemon=True).start()
    _hang_up(listener)


def _join(client: socket.socket, line: socket.socket) -> None:
    with client, suppress(OSError):
        client.setblocking(True)
        client.recv(len(GREETING))
        answers = Thread(target=_copy, args=(line, client), daemon=True)
        answers.start()
        _copy(client, line)
        answers.join()


def _copy(source: socket.socket, target: socket.socket) -> None:
    with suppress(OSError):
        while chunk := source.recv(_CHUNK_BYTES):
            target.sendall(chunk, socket.MSG_NOSIGNAL)
    _hang_up(source, target)


def _hang_up(*sockets: socket.socket) -> None:
    """Unlike closing them, this wakes the threads that wait on them."""
    for each in sockets:
        with suppress(OSError):
            each.shutdown(socket.SHUT_RDWR)
