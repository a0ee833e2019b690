import os

import pytest


@pytest.fixture
def full():
    """Whether to run at the size that the docs report. The small size runs the same code in seconds."""
    return os.environ.get("SIZE") != "small"
