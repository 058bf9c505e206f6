import pytest

from sandbox.emulator import running_emulator
from tests.sandbox.emulator.account import Account


@pytest.fixture(scope="session")
def shared_emulator():
    with running_emulator() as emulator:
        yield emulator


@pytest.fixture
def emulator(shared_emulator):
    shared_emulator.reset()
    return shared_emulator


@pytest.fixture
def account(emulator):
    return Account(emulator)
