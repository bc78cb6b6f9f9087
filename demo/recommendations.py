"""Recommend items from shopping baskets: a basket is a sentence, and an item's id a word.

python demo/recommendations.py
"""

import random

import w2v

NAMES = {
    1001: "spaghetti", 1002: "penne", 1003: "tomato sauce", 1004: "parmesan",
    2001: "green tea", 2002: "black tea", 2003: "honey", 2004: "biscuits",
    3001: "dome tent", 3002: "tunnel tent", 3003: "sleeping bag", 3004: "torch",
}  # fmt: skip

# Made-up shoppers: each takes one of two rival products, and some of what goes with them.
ERRANDS = [
    ([1001, 1002], [1003, 1004]),
    ([2001, 2002], [2003, 2004]),
    ([3001, 3002], [3003, 3004]),
]
rng = random.Random(0)
baskets = [
    {rng.choice(rivals), *rng.sample(extras, rng.randint(1, 2))}
    for rivals, extras in rng.choices(ERRANDS, k=2000)
]

# A basket has no order, so the window covers all of it and never shrinks.
items = w2v.train(
    baskets,
    mode="skip-gram",
    embed_dim=16,
    window_size=max(map(len, baskets)),
    shrink_window=False,
    table="input",  # "sum" would blur the line between rivals and companions
)

for item in (1001, 2001, 3001):
    # Rivals are never bought together, but are bought with the same things.
    [(rival, cosine)] = items.most_similar(item, top_k=1)
    print(f"instead of {NAMES[item]}: {NAMES[rival]} (cosine {cosine:.2f})")
    extras = items.predict_context(item, top_k=2)
    print(f"with {NAMES[item]}:", ", ".join(f"{NAMES[i]} ({chance:.0%})" for i, chance in extras))

# For torch.nn.Embedding.from_pretrained: a row of zeros, then the items in our own order.
weights = items.to_matrix(list(NAMES), padding=True)
print("an embedding matrix of shape", weights.shape)
