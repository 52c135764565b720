"""Read-only folders, also where the tests run as root."""

import os
import shutil

import pytest


def set_writable(folder, writable):
    for path in (folder, *folder.rglob("*")):
        path.chmod(0o755 if writable else 0o555)


def bound_by_permissions():
    """The words to put before a command. Permissions do not bind root, unless it gives up that capability."""
    if os.getuid():
        return []
    if not shutil.which("setpriv"):
        pytest.skip("root can write anywhere")
    return ["setpriv", "--bounding-set=-dac_override"]
