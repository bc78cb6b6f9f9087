"""GloVe: count which words occur together, then fit vectors to the counts."""
