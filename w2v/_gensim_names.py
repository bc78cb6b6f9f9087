"""gensim's keywords and ours: ``w2v.gensim`` translates by them, and errors advise by them."""

FROM_GENSIM = {
    "sentences": "the first argument",
    "corpus_file": "the first argument",
    "vector_size": "embed_dim",
    "size": "embed_dim",
    "window": "window_size",
    "negative": "negative_num",
    "sg": "mode='skip-gram' or mode='cbow'",
    "hs": "objective='hierarchical-softmax'",
    "alpha": "learning_rate",
    "min_alpha": "min_learning_rate",
    "sample": "subsample",
    "ns_exponent": "noise_exponent",
    "shrink_windows": "shrink_window",
    "seed": "rand_seed",
    "workers": "threads",
    "iter": "epochs",
    "max_final_vocab": "max_vocab_size",
    "callbacks": "callback",
    "compute_loss": "the result's history, which is always kept",
}


def explain_unknown(keyword: str) -> str:
    if keyword in FROM_GENSIM:
        return f"{keyword!r} is gensim's keyword: use {FROM_GENSIM[keyword]}"
    return f"train() got an unexpected keyword argument {keyword!r}"
