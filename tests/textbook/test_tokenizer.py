import json
from pathlib import Path

import pytest

from w2v import WordTokenizer

RECORDED = json.loads((Path(__file__).parents[1] / "reference/tokenizer.json").read_bytes())
TEXTS = RECORDED["texts"]
# A constructor has no uninitialised state, and cannot be called twice.
CASES = [case for case in RECORDED["cases"] if case["init"]]


def build(init):
    config = None
    if "config" in init:
        policy = WordTokenizer.UnknownPolicy[init["config"]["unknown_policy"]]
        config = WordTokenizer.Config(**{**init["config"], "unknown_policy": policy})
    if init["method"] == "InitFromVocabulary":
        return WordTokenizer.from_vocabulary(init["vocabulary"], config, split="ascii")
    flag = init.get("add_unknown_token", False)
    return WordTokenizer.from_text(
        TEXTS[init["text_name"]], config, add_unknown_token=flag, split="ascii"
    )


def replay(tokenizer, call):
    """Return what the call gives, under the names that the recording uses."""
    text = TEXTS.get(call.get("text_name"))
    counted = ("token_ids", "unknown_count")
    match call["method"]:
        case "TokenizeSentences":
            return {"sentences": tokenizer.tokenize_sentences(text)}
        case "TokenizeFlat":
            return {"token_ids": tokenizer.tokenize_flat(text)}
        case "TokenizeFlatWithUnknown":
            return dict(zip(counted, tokenizer.tokenize_flat_with_unknown(text), strict=True))
        case "TokenizeFlatWithPolicy":
            return dict(zip(counted, tokenizer.tokenize_flat_with_policy(text), strict=True))
        case "Decode":
            return {"text": tokenizer.decode(call["token_ids"])}
        case "Lookup":
            return {"result": tokenizer.lookup(call["word"])}
        case "Word":
            return {"result": tokenizer.word(call["token_id"])}
    raise AssertionError(call)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_recorded_case(case):
    tokenizer = build(case["init"])
    assert tokenizer.vocabulary == case["vocabulary"]
    assert tokenizer.vocab_size == case["vocab_size"]
    assert tokenizer.unknown_policy.name == case["unknown_policy"]
    for call in case["calls"]:
        if call["method"] == "init_again":
            continue
        if call.get("status", "SUCCESS") != "SUCCESS" or call.get("result") == "":
            bad_id = call["method"] == "Word" or call.get("token_ids")
            with pytest.raises(IndexError if bad_id else ValueError):
                replay(tokenizer, call)
        else:
            result = replay(tokenizer, call)
            assert result == {name: call[name] for name in result}, call


@pytest.mark.parametrize("init", RECORDED["failed_inits"])
def test_recorded_failure(init):
    with pytest.raises(ValueError, match=r"no words|vocab"):
        build(init)


def test_the_default_split_keeps_other_scripts():
    tokenizer = WordTokenizer.from_text("Cafe\u0301 猫 CAFÉ\nРусский")
    assert tokenizer.vocabulary == ["café", "猫", "русский"]
    assert tokenizer.lookup("CAFE\u0301") == 0
    assert tokenizer.tokenize_sentences("РУССКИЙ!\r\n\ncafé, 猫") == [[2], [0, 1]]


def test_unsegmented_text_needs_a_split():
    text = "我们今天去公园散步。\n他们明天去学校上课。"
    with pytest.raises(ValueError, match="--split jieba"):
        WordTokenizer.from_text(text)
    assert WordTokenizer.from_text(text, split="chars").vocabulary[:3] == ["我", "们", "今"]


def test_a_literal_unk_keeps_id_0_under_a_cap():
    config = WordTokenizer.Config(True, 1, "map")
    tokenizer = WordTokenizer.from_text("<unk> <unk> <unk> A b b", config, split=str.split)
    assert tokenizer.vocabulary == ["<unk>", "b"]
    assert tokenizer.tokenize_flat_with_policy("b A") == ([1, 0], 1)


def test_wrong_arguments():
    with pytest.raises(TypeError, match="bytes"):
        WordTokenizer.from_text(b"a b")
    with pytest.raises(TypeError, match="list of words"):
        WordTokenizer.from_vocabulary("abc")
    with pytest.raises(ValueError, match="in the config"):
        WordTokenizer.from_text("a b", WordTokenizer.Config(), add_unknown_token=True)
