"""A network between a node and its database, which can fail at a chosen moment."""

import socket
import threading
import time
from contextlib import suppress
from urllib.parse import urlsplit


def cut(*sockets):
    for end in sockets:
        with suppress(OSError):
            end.shutdown(socket.SHUT_RDWR)


class Relay:
    def __init__(self, database_url):
        self.server_port, self.listener = urlsplit(database_url).port, socket.create_server(("127.0.0.1", 0))
        self.url = database_url.replace(f":{self.server_port}/", f":{self.listener.getsockname()[1]}/")
        self.sockets, self.is_down, self.on_commit = [], False, None
        self.stall_at = None  # bytes that are held up for longer than the server lets a transaction idle

    def __enter__(self):
        threading.Thread(target=self._accept, daemon=True).start()
        return self

    def __exit__(self, *_):
        cut(self.listener, *self.sockets)
        for end in (self.listener, *self.sockets):
            end.close()

    def _accept(self):
        with suppress(OSError):
            while True:
                node = self.listener.accept()[0]
                if self.is_down:
                    node.close()
                    continue
                server = socket.create_connection(("127.0.0.1", self.server_port))
                self.sockets += [node, server]
                for ends in ((node, server), (server, node)):
                    ends[0].setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
                    threading.Thread(target=self._forward, args=ends, daemon=True).start()

    def _forward(self, source, target):
        with suppress(OSError):
            while message := source.recv(1 << 16):
                if self.on_commit and b"NOTIFY" in message and b"COMMIT" in message:
                    action, self.on_commit = self.on_commit, None
                    cut(source)
                    return action(target, message)
                if self.stall_at and self.stall_at in message:
                    self.stall_at = None
                    time.sleep(3.2)
                target.sendall(message)
        cut(source, target)

    def cut_at_next_commit(self, action):
        """The node loses its connection as it commits a change to a job. `action` gets the server's end, which is
        still open, and the commit, which it has not been sent."""
        self.on_commit = action

    def go_down(self):
        self.is_down = True
        cut(*self.sockets)

    def come_up(self):
        self.is_down = False
