import os
import signal

import pytest


@pytest.fixture(autouse=True, scope="session")
def no_npu(tmp_path_factory):
    """Tests expect the simulator and npu1, whatever this machine has. Those of the hardware undo this."""
    os.environ["TILEWRIGHT_SYSFS"] = str(tmp_path_factory.mktemp("sys"))


@pytest.fixture(autouse=True, scope="session")
def ctrl_c():
    """A shell starts background jobs with this signal ignored."""
    signal.signal(signal.SIGINT, signal.default_int_handler)
