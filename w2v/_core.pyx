"""Word2vec with negative sampling, written to be read.

Every word has two vectors: a row of w_in for when it predicts, and a row of w_out for when it
is predicted. The model's belief that two words occur together is sigmoid(u . v). Training raises
that belief for pairs seen in the text (positives) and lowers it for pairs made with a random
word (negatives). Words that keep the same company thus end up with similar rows of w_in.

This is also the reference engine, which gives the C++ original's results bit for bit. So the
order of every sum and product matters, and the original's quirks are kept, and marked "Quirk".
"""

cimport cython
from libc.math cimport exp, log, sqrt
from libc.stdint cimport int32_t, int64_t

import numpy as np

include "_interrupts.pxi"
include "_negatives.pxi"

cdef enum:
    SENTENCE_END = -1  # follows each sentence in a flat array of word ids


# 1. Vectors


@cython.boundscheck(True)
cpdef double[::1] lookup(double[:, ::1] table, Py_ssize_t word):
    """A word's vector is a row of a table. This is the row itself, not a copy."""
    allow_interrupt(table.shape[1])
    return table[word]


cpdef double dot(const double[::1] u, const double[::1] v):
    """The sum of u[d] * v[d]: large when the two vectors point the same way."""
    cdef double total = 0.0
    cdef Py_ssize_t d
    if u.shape[0] != v.shape[0]:
        raise ValueError("the two vectors differ in length")
    for d in range(u.shape[0]):
        total += u[d] * v[d]
    return total


cpdef double cosine(const double[::1] u, const double[::1] v):
    """The cosine of the angle between two vectors, or 0 if either is all zeros."""
    cdef double uu = dot(u, u), vv = dot(v, v)
    if uu == 0.0 or vv == 0.0:
        return 0.0
    return dot(u, v) / (sqrt(uu) * sqrt(vv))


def cosines(const double[:, ::1] table, const double[::1] u):
    """The cosine of u with every row of a table."""
    cdef double[::1] result = np.empty(table.shape[0])
    cdef Py_ssize_t word
    for word in range(table.shape[0]):
        result[word] = cosine(u, table[word])
        allow_interrupt(table.shape[1])
    return np.asarray(result)


cdef inline void add_scaled(double[::1] u, double scale, const double[::1] v):
    """u += scale * v"""
    cdef Py_ssize_t d
    for d in range(u.shape[0]):
        u[d] += scale * v[d]


# 2. Learning from one pair of words


cpdef double sigmoid(double score):
    """Turn a score into a probability. Beyond 20 either way it is within 3e-9 of 0 or 1."""
    if score > 20.0:
        return 1.0
    if score < -20.0:
        return 0.0
    return 1.0 / (1.0 + exp(-score))


cdef inline double surprise(double probability):
    """The loss: -log of the probability given to the right answer, kept finite."""
    return -log(max(probability, 1e-12))


cpdef double update_positive_pair(double[::1] u, double[::1] v, double rate):
    """Pull together the vectors of two words that occurred together, and return the loss.

    The loss -log(p) falls fastest when u moves along (1 - p) * v, and v along (1 - p) * u.
    """
    cdef double p = sigmoid(dot(u, v))
    cdef double step = (1.0 - p) * rate
    add_scaled(u, step, v)
    add_scaled(v, step, u)  # Quirk: u has already moved, so this is off by a term in step ** 2.
    return surprise(p)


cpdef double update_negative_pair(double[::1] u, double[::1] v, double rate):
    """Push apart the vectors of a word and a random word, and return the loss.

    The loss -log(1 - p) falls fastest when u moves along -p * v, and v along -p * u.
    """
    cdef double p = sigmoid(dot(u, v))
    cdef double step = -p * rate
    add_scaled(u, step, v)
    add_scaled(v, step, u)
    return surprise(1.0 - p)


# 3. Learning from text


@cython.final
cdef class Trainer:
    """Slides a window over text, changing the two tables in place."""

    cdef double[:, ::1] w_in, w_out
    cdef NegativeSampler negatives
    cdef Py_ssize_t window_size, negative_num
    cdef bint cbow
    cdef double[::1] mean  # of a CBOW window's vectors

    def __init__(
        self, w_in, w_out, NegativeSampler negatives not None, *, window_size, negative_num, cbow
    ):
        if w_in.shape != w_out.shape:
            raise ValueError("the two tables differ in shape")
        self.w_in, self.w_out = w_in, w_out
        self.negatives = negatives
        self.window_size, self.negative_num, self.cbow = window_size, negative_num, cbow
        self.mean = np.empty(w_in.shape[1])

    def train(
        self, const int32_t[::1] text, Py_ssize_t start, Py_ssize_t stop, double rate, double loss
    ):
        """Make each word of text[start:stop] the centre in turn.

        Returns loss plus the loss of each sample, and the number of samples.
        """
        cdef Py_ssize_t at, near, first, last
        cdef int64_t samples = 0
        for at in range(max(start, 0), min(stop, text.shape[0])):
            if text[at] == SENTENCE_END:
                continue
            first = self.window_edge(text, at, -1)
            last = self.window_edge(text, at, +1)
            if not self.cbow:
                for near in range(first, last + 1):
                    if near != at:
                        loss += self.skip_gram_sample(text[at], text[near], rate)
                        samples += 1
            elif first < last:
                loss += self.cbow_sample(text[first:last + 1], at - first, rate)
                samples += 1
        return loss, samples

    cdef Py_ssize_t window_edge(self, const int32_t[::1] text, Py_ssize_t at, int direction):
        """Walk window_size words left (-1) or right (+1), without leaving the sentence."""
        for _ in range(self.window_size):
            if not 0 <= at + direction < text.shape[0] or text[at + direction] == SENTENCE_END:
                break
            at += direction
        return at

    cdef double skip_gram_sample(self, int32_t centre, int32_t context, double rate):
        """Skip-gram: the centre word learns to tell one neighbour from random words."""
        cdef double[::1] u = lookup(self.w_in, centre)
        cdef double loss = update_positive_pair(u, lookup(self.w_out, context), rate)
        cdef int32_t noise
        for _ in range(self.negative_num):
            noise = self.negatives.draw(centre, context)
            loss += update_negative_pair(u, lookup(self.w_out, noise), rate)
        return loss

    cdef double cbow_sample(self, const int32_t[::1] window, Py_ssize_t middle, double rate):
        """CBOW: the words around window[middle] together learn to tell it from random words."""
        cdef int32_t centre = window[middle]
        cdef double share = 1.0 / (window.shape[0] - 1)
        cdef double[::1] v = lookup(self.w_out, centre)
        cdef double loss, p
        cdef Py_ssize_t near, d

        self.mean[:] = 0.0
        for near in range(window.shape[0]):
            if near != middle:
                add_scaled(self.mean, 1.0, lookup(self.w_in, window[near]))
        for d in range(self.mean.shape[0]):
            self.mean[d] *= share

        # Quirk: the window's vectors move after each target, but their mean is not taken again.
        p = sigmoid(dot(self.mean, v))
        self.update_window(window, middle, share, v, (1.0 - p) * rate)
        loss = surprise(p)
        for _ in range(self.negative_num):
            v = lookup(self.w_out, self.negatives.draw(centre, centre))
            p = sigmoid(dot(self.mean, v))
            self.update_window(window, middle, share, v, -p * rate)
            loss += surprise(1.0 - p)
        return loss

    cdef void update_window(
        self, const int32_t[::1] window, Py_ssize_t middle, double share, double[::1] v, double step
    ):
        """Move v along the window's mean, then each word around the middle by its share of v."""
        cdef double[::1] u
        cdef Py_ssize_t near, d
        add_scaled(v, step, self.mean)
        for near in range(window.shape[0]):
            if near != middle:
                u = lookup(self.w_in, window[near])
                for d in range(u.shape[0]):
                    u[d] += (step * v[d]) * share
