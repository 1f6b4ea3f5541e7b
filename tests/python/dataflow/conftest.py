import warnings

import pytest


@pytest.fixture(autouse=True)
def any_order_of_arguments():
    """These tests call by keyword."""
    warnings.filterwarnings("ignore", r"warning\[call-order\]")
