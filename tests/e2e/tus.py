"""A resumable upload, a request at a time."""

import base64
import socket

from harness import PATIENCE, eventually

TUS = {"Tus-Resumable": "1.0.0"}
BYTES = TUS | {"Content-Type": "application/offset+octet-stream"}


def metadata(**values):
    return ",".join(f"{key} {base64.b64encode(str(value).encode()).decode()}" for key, value in values.items())


def create(service, length, said="", headers=None):
    return service.send(
        "POST", "/v1/uploads", None, TUS | {"Upload-Length": str(length), "Upload-Metadata": said} | (headers or {})
    )


class Upload:
    """Its requests go to `service`, which a test may change."""

    def __init__(self, service, length, **values):
        reply = create(service, length, metadata(**values))
        assert reply.status == 201, reply.body
        self.service, self.length, self.id = service, length, reply.headers["Location"].rpartition("/")[2]
        self.path, self.file_path = f"/v1/uploads/{self.id}", f"/v1/{values.get('kind', 'cloud')}s/{self.id}"

    def head(self):
        return self.service.send("HEAD", self.path, None, TUS)

    def offset(self):
        return int(self.head().headers["Upload-Offset"])

    def patch(self, offset, body, headers=None):
        return self.service.send("PATCH", self.path, body, BYTES | {"Upload-Offset": str(offset)} | (headers or {}))

    def add(self, offset, body):
        reply = self.patch(offset, body)
        assert reply.status == 204 and int(reply.headers["Upload-Offset"]) == offset + len(body), reply.body
        return self

    def open_patch(self, offset):
        """A socket on which a PATCH of all the rest has been admitted, and awaits its bytes."""
        headers = self.service.headers | BYTES | {"Upload-Offset": offset, "Content-Length": self.length - offset}
        lines = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
        connection = socket.create_connection(("127.0.0.1", self.service.port), PATIENCE)
        connection.sendall(
            f"PATCH {self.path} HTTP/1.1\r\nHost: localhost\r\nExpect: 100-continue\r\n{lines}\r\n".encode()
        )
        assert connection.recv(100).startswith(b"HTTP/1.1 100")
        return connection

    def file(self):
        """The cloud or prior, once it is ready or has failed."""
        return eventually(lambda: (found := self.service.get(self.file_path))["status"] != "processing" and found)

    def job(self, kind="cuboid"):
        return self.service.submit(kind, {"id": self.id})
