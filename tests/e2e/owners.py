import subprocess

from harness import BINARY


def tokens(service, *owners):
    """Makes a token for each owner, and gives their headers. The first becomes the service's own."""
    commands = [[BINARY, "token", "create", owner, "--data-dir", service.data] for owner in owners]
    headers = [{"Authorization": f"Bearer {subprocess.check_output(one, text=True).strip()}"} for one in commands]
    service.headers = headers[0]
    return headers
