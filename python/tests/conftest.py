import pytest

import st5


@pytest.fixture(autouse=True)
def default_options():
    yield
    st5.configure()
