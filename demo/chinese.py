"""Learn words from Chinese, which is written without spaces. Needs the zh extra.

python demo/chinese.py
"""

import w2v

# Made-up sentences, in which words of one kind take turns in the same places.
PATTERNS = {
    ("北京", "上海", "成都"): [
        "我明天坐火车去{}出差。",
        "{}是一座热闹的城市。",
        "她在{}租了一套房子。",
    ],
    ("苹果", "香蕉", "葡萄"): [
        "妈妈买了两斤新鲜的{}。",
        "这些{}又甜又便宜。",
        "孩子饭后想吃{}。",
    ],
    ("医生", "律师", "记者"): [
        "哥哥毕业以后当了{}。",
        "那位{}工作非常认真。",
        "我们采访过一名年轻的{}。",
    ],
}
sentences = [
    pattern.format(word)
    for words, patterns in PATTERNS.items()
    for pattern in patterns
    for word in words
]

# For a table of reviews: w2v.train("reviews.csv", column="text", split="jieba").
# Text that already has spaces between its words needs no split.
vectors = w2v.train(sentences, split="jieba", embed_dim=16)

print(sentences[0], "->", " / ".join(vectors.rules.tokens(sentences[0])))
for word, *_ in PATTERNS:
    print(f"{word}:", " ".join(near for near, _ in vectors.most_similar(word, top_k=2)))

# The vectors remember the split, so they can compare whole sentences.
question, *answers = "坐火车去上海", "成都是热闹的城市", "新鲜的葡萄又甜又便宜"
for answer in answers:
    cosine = vectors.similarity(*vectors.mean_vectors([question, answer]))
    print(f"{question} ~ {answer}: {cosine:.2f}")
