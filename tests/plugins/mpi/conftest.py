import pytest

from imgfw_mpi import SimulateStack


@pytest.fixture(scope="session")
def objects():
    return SimulateStack(size=128, seed=4).read()


@pytest.fixture(scope="session")
def two_planes():
    return SimulateStack(kind="two_planes", size=96, blur=6, bits=16, seed=1, f_numbers=(2, 4)).read()
