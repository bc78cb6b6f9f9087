"""What a centre word is set against: a noise distribution, or a Huffman tree."""

from libc.stdint cimport int32_t, int64_t, uint32_t

import numpy as np


def alias_table(weights):
    """Vose's table: bucket i gives word i with probability row[0] / 2^32, else word row[1]."""
    shares = weights * (len(weights) / weights.sum())
    table = np.zeros((len(weights), 2), np.uint32)
    table[:, 1] = np.where(shares > 0, np.arange(len(weights)), shares.argmax())
    cdef double[::1] share = shares
    cdef uint32_t[:, ::1] buckets = table
    cdef Py_ssize_t[::1] small = np.concatenate(
        [np.flatnonzero(shares < 1), np.flatnonzero(shares >= 1)]
    )
    # small[:large] are short of a full bucket. Once the word at `large` has given enough away,
    # it becomes the last of them.
    cdef Py_ssize_t i = 0, large = np.count_nonzero(shares < 1)
    while i < large < small.shape[0]:
        buckets[small[i], 0] = <uint32_t>(max(share[small[i]], 0.0) * 4294967296.0)
        buckets[small[i], 1] = small[large]
        share[small[large]] -= 1 - share[small[i]]
        large += share[small[large]] < 1
        i += 1
    return table


def huffman_tree(counts):
    """Return each node's link, 2 * parent + branch.

    Entries 0 to V - 1 are the words; entry V + n is inner node n. The root's link is -1.
    """
    cdef Py_ssize_t vocab_size = len(counts), node, branch, child, leaf = 0, inner = vocab_size
    cdef Py_ssize_t[::1] leaves = np.argsort(counts, kind="stable")
    # Unseen words count as seen once, or they would hang from one long chain.
    cdef int64_t[::1] weight = np.concatenate([np.maximum(counts, 1), np.zeros_like(counts)])
    cdef int32_t[::1] links = np.full(2 * vocab_size, -1, np.int32)
    # Inner nodes are made in order of weight, so the lightest node heads one of two queues.
    for node in range(vocab_size, 2 * vocab_size - 1):
        for branch in range(2):
            if leaf < vocab_size and (inner == node or weight[leaves[leaf]] <= weight[inner]):
                child = leaves[leaf]
                leaf += 1
            else:
                child = inner
                inner += 1
            links[child] = 2 * (node - vocab_size) + branch
            weight[node] += weight[child]
    return np.asarray(links)


def path_lengths(const int32_t[::1] links):
    """Count the inner nodes on each word's path."""
    cdef Py_ssize_t node, vocab_size = links.shape[0] // 2
    cdef int32_t[::1] depth = np.zeros(2 * vocab_size, np.int32)
    for node in range(2 * vocab_size - 3, -1, -1):  # parents come after their children
        depth[node] = depth[vocab_size + (links[node] >> 1)] + 1
    return np.asarray(depth)[:vocab_size]


def counts_below(const int32_t[::1] links, counts):
    """Add up, for each inner node, the counts of the words under it."""
    cdef Py_ssize_t node, vocab_size = links.shape[0] // 2
    cdef int64_t[::1] totals = np.concatenate([counts, np.zeros(vocab_size, np.int64)])
    for node in range(2 * vocab_size - 2):  # parents come after their children
        totals[vocab_size + (links[node] >> 1)] += totals[node]
    return np.asarray(totals)[vocab_size:]
