import random

import pytest

from siftline.language.glossary import gloss
from siftline.language.words import key_words, split_words


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("parseHTTPHeader(parse_http_header)", "parse http header parse http header"),
        ("getURLs sha256", "get urls sha 256"),
        ("重试次数 maxRetries", "重试 试次 次数 max retries"),
        ("Größe ＡＰＩ呼出", "grösse api 呼出"),
    ],
)
def test_text_is_split_into_words(text, words):
    assert split_words(text) == words.split()


def test_key_words_are_stemmed_and_not_all_dropped():
    assert key_words("Where do we retry uploads?") == {"retri": "retry", "upload": "uploads"}
    assert key_words("where") == {"where": "where"}


@pytest.mark.parametrize(
    ("query", "english", "unknown", "enough"),
    [
        ("如何从环境变量读取 API_KEY？", "environment variable read API_KEY", [], True),
        ("キャッシュを削除するには", "cache delete remove", [], True),
        ("熊猫喜欢的缓存", "cache", ["熊猫喜欢"], False),
        ("повтор", "", ["повтор"], False),
        ("plain English", "plain English", [], True),
    ],
)
def test_a_query_is_put_into_english(query, english, unknown, enough):
    assert gloss(query) == (english, unknown, enough)


def test_no_text_ends_in_a_traceback():
    rng = random.Random(1)
    for _ in range(2000):
        text = "".join(rng.choices("aZ9_ .-重试のキャ한éß½ǅ㈱\u0301\udc80\0", k=rng.randrange(12)))
        assert all(split_words(text))
        assert "  " not in gloss(text).english or text.isascii()
