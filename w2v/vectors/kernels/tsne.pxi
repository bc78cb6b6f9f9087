# The two forces of t-SNE, where w = 1 / (1 + distance^2). plots/projection.py has the rest.

def attract(
    const double[:, ::1] points, const int64_t[:, ::1] others, const double[:, ::1] affinities,
    double[:, ::1] pulls,
):
    """Sum p w (y_i - y_j) over each point i and its ``others`` j. A pair pulls both its ends."""
    cdef Py_ssize_t i, j, at
    cdef double dx, dy, weight, pull_x, pull_y
    pulls[:, :] = 0
    with nogil:
        for i in range(others.shape[0]):
            pull_x = pull_y = 0
            for at in range(others.shape[1]):
                j = others[i, at]
                dx, dy = points[i, 0] - points[j, 0], points[i, 1] - points[j, 1]
                weight = affinities[i, at] / (1 + dx * dx + dy * dy)
                pull_x += weight * dx
                pull_y += weight * dy
                pulls[j, 0] -= weight * dx
                pulls[j, 1] -= weight * dy
            pulls[i, 0] += pull_x
            pulls[i, 1] += pull_y


def repel(
    const float[:, ::1] points, Py_ssize_t n, Py_ssize_t first, Py_ssize_t step,
    float[:, ::1] pushes,
):
    """Add w^2 (y_i - y_j) to the push on i, for i in ``range(first, n, step)`` and every j.

    Return the sum of w over ordered pairs. A pair that spans two vectors is met once, from its
    earlier point, and pushes both its ends. The arrays are aligned rows of x and of y.
    """
    cdef const vf* xs = <const vf*>&points[0, 0]
    cdef const vf* ys = <const vf*>&points[1, 0]
    cdef vf* pushes_x = <vf*>&pushes[0, 0]
    cdef vf* pushes_y = <vf*>&pushes[1, 0]
    cdef vf x, y, dx, dy, w, weights, push_x, push_y, one = splat(1)
    cdef Py_ssize_t i = first, j, n_vectors = points.shape[1] // LANES
    cdef double total = 0
    with nogil:
        while i < n:
            x, y = splat(points[0, i]), splat(points[1, i])
            dx, dy = x - xs[i // LANES], y - ys[i // LANES]
            w = one / (one + dx * dx + dy * dy)
            push_x, push_y, weights = w * w * dx, w * w * dy, splat(0)
            total += sum_lanes(w) - 1  # a point and itself are no pair
            for j in range(i // LANES + 1, n_vectors):
                dx, dy = x - xs[j], y - ys[j]
                w = one / (one + dx * dx + dy * dy)
                weights += w
                dx, dy = w * w * dx, w * w * dy
                push_x += dx
                push_y += dy
                pushes_x[j] -= dx
                pushes_y[j] -= dy
            total += 2 * sum_lanes(weights)
            pushes[0, i] += sum_lanes(push_x)
            pushes[1, i] += sum_lanes(push_y)
            i += step
    return total
