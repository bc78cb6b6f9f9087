from w2v._arrays import Doubles, Floats, Int64s

def keep_nearest(
    dots: Floats,
    scale: Floats,
    first: int,
    listed: Int64s | None,
    banned: Int64s,
    starts: Int64s,
    first_query: int,
    scores: Floats,
    rows: Int64s,
) -> None: ...
def keep_analogies(
    cosines: Floats, questions: Int64s, multiply: bool, first: int, scores: Floats, rows: Int64s
) -> None: ...
def unit(vectors: Floats) -> Floats: ...
def cosine(x: Floats, y: Floats) -> float: ...
def exact_scores(
    queries: Floats, matrix: Floats, bias: Floats | None, rows: Int64s, out: Doubles
) -> None: ...
def mean_rows(
    matrix: Floats, rows: Int64s, lengths: Int64s, to_unit: bool, out: Floats
) -> tuple[list[int], bool]: ...
