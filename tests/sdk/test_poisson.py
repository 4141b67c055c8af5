import numpy as np
import pytest

from imgfw_sdk.poisson import field_from_steps, steps_from_slopes


@pytest.mark.parametrize("shape", [(17, 30), (1, 9), (1, 1)])
def test_a_field_comes_back_from_its_steps(shape):
    field = np.random.default_rng(0).normal(size=shape)
    found = field_from_steps(np.diff(field, axis=0), np.diff(field, axis=1))
    assert found == pytest.approx(field - field.mean(), abs=1e-4)


def test_a_parabola_comes_back_from_its_slopes():
    y, x = np.indices((8, 11))
    field = x**2 - 3 * y
    found = field_from_steps(*steps_from_slopes(np.full(x.shape, -3), 2 * x))
    assert found == pytest.approx(field - field.mean(), abs=1e-3)


def test_one_step_fades_over_the_reach():
    right = np.zeros((1, 399))
    right[0, 199] = 1
    found = field_from_steps(np.zeros((0, 400)), right, reach=10)[0]
    assert found[200] - found[199] == pytest.approx(1, abs=0.06)
    assert found[210] / found[200] == pytest.approx(np.exp(-1), abs=0.01)


def test_fine_detail_keeps_ripples_and_loses_the_slope():
    ripples = np.sin(np.arange(200))[None]
    found = field_from_steps(np.zeros((0, 200)), np.diff(ripples) + 0.3, finer_than=5)
    assert found[:, 30:-30] == pytest.approx(ripples[:, 30:-30], abs=0.01)
