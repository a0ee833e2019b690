"""Clients that send part of a request, or vanish."""

import ctypes
import http.client
import socket
import struct

import spec
from harness import PATIENCE, Reply

SO_ATTACH_FILTER = 26
RETURN_CONSTANT = 6  # the one instruction of a socket filter that passes no bytes


def head(method, path, headers=None):
    lines = [f"{method} {path} HTTP/1.1", "Host: localhost", *(f"{k}: {v}" for k, v in (headers or {}).items())]
    return ("\r\n".join(lines) + "\r\n\r\n").encode()


def begin(service, first_bytes=b""):
    client = socket.create_connection(("127.0.0.1", service.port), PATIENCE)
    client.sendall(first_bytes)
    return client


def finish(client, method, path):
    """Reads the reply, and closes the connection."""
    with client:
        response = http.client.HTTPResponse(client)
        response.begin()
        reply = Reply(response.status, response.headers, response.read())
    spec.check_reply(method, path, reply.status, reply.headers, reply.body)
    return reply


def pull_cable(client):
    """The socket drops all that comes to it, and so answers nothing, like a machine that has lost its network."""
    program = ctypes.create_string_buffer(struct.pack("HBBI", RETURN_CONSTANT, 0, 0, 0))
    client.setsockopt(socket.SOL_SOCKET, SO_ATTACH_FILTER, struct.pack("HP", 1, ctypes.addressof(program)))


def reset(client):
    """Closes it as a killed program's is closed."""
    client.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    client.close()
