"""Tokens, made with the command."""

import subprocess

from harness import BINARY, PATIENCE


def token_command(data, *words, code=0):
    ended = subprocess.run(
        [BINARY, "token", *words, "--data-dir", data], capture_output=True, text=True, timeout=PATIENCE
    )
    assert ended.returncode == code, ended.stderr
    return ended.stderr if code else ended.stdout.strip()


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


def new_owner(service, name, *flags):
    return bearer(token_command(service.data, "create", name, *flags))


def tokens(service, *names):
    """Headers for each of these new owners. The first become the service's own."""
    headers = [new_owner(service, name) for name in names]
    service.headers = headers[0]
    return headers
