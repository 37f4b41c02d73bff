import pytest


@pytest.fixture(autouse=True)
def needs_a_compiler(any_compiler):
    pass
