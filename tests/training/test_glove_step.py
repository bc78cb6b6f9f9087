from importlib import import_module

import numpy as np
import pytest

from w2v._simd.memory import aligned_zeros
from w2v.training.kernels import AVAILABLE
from w2v.training.tables import Tables

WORDS = 6


@pytest.fixture(params=AVAILABLE)
def kernel(request):
    return import_module(f"w2v.training.kernels._kernel_{request.param}")


def random_model(dim):
    rng = np.random.default_rng(dim)
    rows = Tables((WORDS, WORDS), dim, 0, 1).rows
    rows[:, :dim] = rng.normal(0, dim**-0.25 / 2, (2 * WORDS, dim))
    paces, biases = aligned_zeros(rows.shape, np.float32), np.ones((WORDS, 2, 2), np.float32)
    paces[:], biases[:, :, 0] = 1, rng.normal(0, 0.3, (WORDS, 2))
    return rows, paces, biases


def packed(cells):
    return np.array(cells, "i4,i4,f4,f4").view(np.int32).reshape(-1, 4)


def directions(i, j):
    return dict.fromkeys([(i, j), (j, i)])


def residual(rows, biases, i, j, log_count):
    return rows[i] @ rows[WORDS + j] + biases[i, 0] + biases[j, 1] - log_count


@pytest.mark.parametrize("dim", [1, 17, 100])
@pytest.mark.parametrize("pair", [(4, 1), (2, 2)])
def test_a_step_follows_the_gradient_of_the_loss(kernel, dim, pair):
    rows, paces, biases = random_model(dim)
    rate, log_count, weight = 0.1, 0.7, 0.4
    before = rows.astype(float), biases[:, :, 0].astype(float)

    def loss():
        return sum(weight * residual(*before, *p, log_count) ** 2 / 2 for p in directions(*pair))

    def gradient(values):
        slopes = np.zeros_like(values)
        for at in np.ndindex(values.shape):
            values[at] += 1e-4
            above = loss()
            values[at] -= 2e-4
            slopes[at] = (above - loss()) / 2e-4
            values[at] += 1e-4
        return slopes

    reported = kernel.train_glove(rows, paces, biases, packed([(*pair, log_count, weight)]), rate)
    assert reported == (pytest.approx(loss(), rel=1e-4), len(directions(*pair)))
    np.testing.assert_allclose(before[0] - rows, rate * gradient(before[0]), atol=1e-6)
    np.testing.assert_allclose(before[1] - biases[:, :, 0], gradient(before[1]), atol=1e-6)


def test_many_steps_equal_adagrad_with_its_roots_and_sums(kernel):
    rows, paces, biases = random_model(20)
    rng, rate = np.random.default_rng(1), 0.05
    cells = [(*rng.integers(WORDS, size=2), rng.normal(1), rng.random()) for _ in range(400)]
    vectors, offsets = rows.astype(float), biases[:, :, 0].astype(float)
    sums, offset_sums = np.ones_like(vectors), np.ones_like(offsets)
    left_out = np.zeros_like(vectors)  # the next term of the kernel's series
    for word, context, log_count, weight in cells:
        for i, j in directions(word, context):
            error = weight * residual(vectors, offsets, i, j, log_count)
            both = [i, WORDS + j]
            steps = rate * error * vectors[both[::-1]]
            vectors[both] -= steps / np.sqrt(sums[both])
            left_out[both] += 3 / 8 * steps**4
            sums[both] += steps**2
            ends = [i, j], [0, 1]
            offsets[ends] -= np.clip(error / np.sqrt(offset_sums[ends]), -1, 1)
            offset_sums[ends] += error**2

    kernel.train_glove(rows, paces, biases, packed(cells), rate)
    np.testing.assert_allclose(rows, vectors, atol=1e-5)
    np.testing.assert_array_less(abs(paces - sums**-0.5), left_out + 2e-6)
    np.testing.assert_allclose(biases, np.dstack([offsets, offset_sums**-0.5]), atol=1e-5)
    assert not rows[:, 20:].any()


def test_a_huge_gradient_moves_a_number_by_one_and_slows_it(kernel):
    rows, paces, biases = random_model(3)
    before = rows.copy()
    kernel.train_glove(rows, paces, biases, packed([(0, 0, 9, 1)]), 1e6)
    np.testing.assert_allclose(abs(rows - before)[[0, WORDS], :3], 1, rtol=1e-6)
    assert (paces[[0, WORDS], :3] == 0.5).all()
