import subprocess
import sys

import pytest

from tests.support.processes import eventually, running_in


@pytest.fixture(autouse=True)
def _no_process_is_left_behind(home):
    yield
    assert eventually(lambda: not running_in(home)), running_in(home)


@pytest.fixture(scope="session")
def _mounts():
    if sys.platform != "linux" or subprocess.run(["unshare", "-rm", "true"], check=False).returncode:
        pytest.skip("This system cannot make a mount without privileges.")
