"""Recommend items from a shop's log, and follow the shop as it changes.

python demo/recommendations.py
"""

import random

import w2v

# Made-up shoppers: each takes one of two rival products, and some of what goes with them.
PASTA = (["spaghetti", "penne"], ["tomato sauce", "parmesan"])
TEA = (["green tea", "black tea"], ["honey", "biscuits"])
CAMPING = (["dome tent", "tunnel tent"], ["sleeping bag", "torch"])
rng = random.Random(0)


def baskets(errands: list[tuple[list[str], list[str]]], n_orders: int):
    """Make a log with a row for each product sold. A CSV file or a data frame would do as well."""
    log: dict[str, list] = {"order": [], "product": []}
    for order, (rivals, extras) in enumerate(rng.choices(errands, k=n_orders)):
        for product in (rng.choice(rivals), *rng.sample(extras, rng.randint(1, 2))):
            log["order"].append(order)
            log["product"].append(product)
    return w2v.sessions(log, by="order", item="product")


def show(model: w2v.WordVectors, basket: list[str], **options) -> None:
    found = model.recommend(basket, top_k=2, **options)
    print(f"with {' and '.join(basket)}:", ", ".join(str(product) for product, _ in found))


shop = w2v.train(baskets([PASTA, TEA, CAMPING], 2000))
show(shop, ["spaghetti"])
show(shop, ["green tea", "a gift card"])  # an unknown product is skipped
show(shop, ["torch"], exclude=["sleeping bag"])  # which is out of stock

# Summer comes: tea is now drunk cold, and nobody buys the old extras.
ICED_TEA = (TEA[0], ["ice", "lemon"])
for _ in range(8):
    shop = w2v.train(
        baskets([PASTA, ICED_TEA, CAMPING], 200), start_from=shop, forget=0.5, retire=5
    )
show(shop, ["green tea"])
print("honey is retired:", "honey" not in shop)
