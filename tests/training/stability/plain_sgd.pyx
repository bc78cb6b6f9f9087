# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True
# cython: initializedcheck=False, auto_pickle=False
# distutils: extra_compile_args = -g0
"""The yardstick for stability: one sample after another, each from the newest values.

It shares no code with the kernels.
"""

cimport cython
from libc.math cimport exp, log, log1p, sqrt

import numpy as np


cdef double dot(const double* a, const double* b, int dim) noexcept:
    cdef double total = 0
    for d in range(dim):
        total += a[d] * b[d]
    return total


cdef void add(double* row, double factor, const double* other, int dim) noexcept:
    for d in range(dim):
        row[d] += factor * other[d]


@cython.final
cdef class Word2Vec:
    cdef public double[:, ::1] w_in, w_out
    cdef double[::1] hidden, error, scores
    cdef int[::1] tree, noise
    cdef int dim, negatives, drawn
    cdef double rate, loss
    cdef bint samples_noise, is_softmax

    def __init__(self, counts, dim, objective, negatives, tree):
        rng = np.random.default_rng(0)
        self.dim, self.negatives, self.tree = dim, negatives, tree
        self.samples_noise = objective == "negative-sampling"
        self.is_softmax = objective == "softmax"
        self.w_in = rng.uniform(-1, 1, (len(counts), dim)) / dim
        self.w_out = np.zeros((len(counts), dim))
        self.hidden, self.error = np.zeros((2, dim))
        self.scores = np.zeros(len(counts))
        weights = counts**0.75
        self.noise = rng.choice(len(counts), 200_003, p=weights / weights.sum()).astype(np.intc)

    cdef void correct(self, int target, double g) noexcept:
        add(&self.error[0], self.rate * g, &self.w_out[target, 0], self.dim)
        add(&self.w_out[target, 0], self.rate * g, &self.hidden[0], self.dim)

    cdef void logistic(self, int target, int label) noexcept:
        cdef double score = dot(&self.hidden[0], &self.w_out[target, 0], self.dim)
        cdef double wrong = -score if label else score
        if self.rate:
            self.correct(target, label - 1 / (1 + exp(-score)))
        else:
            self.loss += wrong if wrong > 30 else log1p(exp(wrong))

    cdef void softmax(self, int centre) noexcept:
        cdef double total = 0
        cdef int word
        for word in range(self.scores.shape[0]):
            self.scores[word] = exp(dot(&self.hidden[0], &self.w_out[word, 0], self.dim))
            total += self.scores[word]
        if self.rate:
            for word in range(self.scores.shape[0]):
                self.correct(word, (word == centre) - self.scores[word] / total)
        else:
            self.loss -= log(self.scores[centre] / total)

    cdef void step(self, const int* inputs, int n, int centre) noexcept:
        cdef int i, link
        for i in range(self.dim):
            self.hidden[i] = self.error[i] = 0
        for i in range(n):
            add(&self.hidden[0], 1.0 / n, &self.w_in[inputs[i], 0], self.dim)
        if self.samples_noise:
            self.logistic(centre, 1)
            for _ in range(self.negatives):
                self.drawn = (self.drawn + 1) % self.noise.shape[0]
                if self.noise[self.drawn] != centre:
                    self.logistic(self.noise[self.drawn], 0)
        elif self.is_softmax:
            self.softmax(centre)
        else:
            link = self.tree[centre]
            while link >= 0:
                self.logistic(link >> 1, link & 1)
                link = self.tree[self.w_in.shape[0] + (link >> 1)]
        for i in range(n):
            add(&self.w_in[inputs[i], 0], 1, &self.error[0], self.dim)

    def train(self, int[:, ::1] lines, bint cbow, int window, shrink, int epochs, double rate):
        """Train or, at a rate of 0, only measure and return the mean loss."""
        cdef int[::1] context = np.zeros(lines.shape[1], np.intc)
        cdef int[:, ::1] reaches
        cdef int epoch, line, at, i, n, reach, samples = 0
        rng, shape = np.random.default_rng(1), np.shape(lines)
        for epoch in range(epochs):
            self.loss = samples = 0
            reaches = rng.integers(1 if shrink else window, window + 1, shape, np.intc)
            for line in range(lines.shape[0]):
                for at in range(lines.shape[1]):
                    self.rate = rate * (
                        1 - (epoch + (line + <double>at / lines.shape[1]) / lines.shape[0]) / epochs
                    )
                    n, reach = 0, reaches[line, at]
                    for i in range(max(at - reach, 0), min(at + reach + 1, lines.shape[1])):
                        context[n] = lines[line, i]
                        n += i != at
                    for i in range(1 if cbow else n):
                        self.step(&context[i], n if cbow else 1, lines[line, at])
                        samples += 1
        return self.loss / samples


def glove(double[:, ::1] counts, int dim, int epochs, double rate, double x_max):
    """AdaGrad as in the paper's program, which leaves the rate out of the biases' gradient."""
    rng = np.random.default_rng(0)
    cdef double[:, :, ::1] rows = rng.uniform(-1, 1, (2, len(counts), dim + 1)) / dim
    cdef double[:, :, ::1] squares = np.ones_like(rows)
    cdef double residual, error, loss = 0
    cdef double[2] gradient
    cdef Py_ssize_t[2] word
    cdef Py_ssize_t d, side
    for _ in range(epochs):
        loss = 0
        for word[0], word[1] in rng.permutation(np.argwhere(counts)).tolist():
            residual = dot(&rows[0, word[0], 0], &rows[1, word[1], 0], dim)
            residual += rows[0, word[0], dim] + rows[1, word[1], dim]
            residual -= log(counts[word[0], word[1]])
            error = min(counts[word[0], word[1]] / x_max, 1) ** 0.75 * residual
            loss += error * residual / 2
            for d in range(dim + 1):
                for side in range(2):
                    gradient[side] = error
                    if d < dim:  # the last number of a row is its bias
                        gradient[side] *= rate * rows[1 - side, word[1 - side], d]
                for side in range(2):
                    rows[side, word[side], d] -= gradient[side] / sqrt(squares[side, word[side], d])
                    squares[side, word[side], d] += gradient[side] * gradient[side]
    return np.asarray(rows)[0, :, :dim], loss / np.count_nonzero(counts)
