import pytest
from machine_code import Emulate


@pytest.fixture
def emulate(tmp_path):
    return Emulate(tmp_path)
