import os

import pytest


@pytest.fixture(autouse=True)
def private_files():
    """Folders that a group can write to get a warning."""
    previous = os.umask(0o022)
    yield
    os.umask(previous)
