from siftline.rank import rank


def order(query, *records):
    spans = [{"type": "span", "id": at, **record} for at, record in enumerate(records)]
    return [(found["id"], found["reasons"]) for found in rank(spans, query) if found["type"] == "span"]


def test_identifiers_are_split_and_stemmed():
    assert order("retrying uploads", {"text": "download()"}, {"text": "retryUpload()"}) == [
        (1, ["text: retrying, uploads"]),
        (0, ["no word of the query"]),
    ]


def test_a_rare_word_outweighs_a_common_one():
    texts = [{"text": text} for text in ("file file", "file", "file", "lock")]
    assert order("file lock", *texts)[0][0] == 3


def test_a_whole_identifier_outweighs_its_parts():
    assert order("read_file", {"text": "file_read"}, {"text": "read_file"})[0][0] == 1


def test_symbols_and_paths_count():
    records = [{"text": "x", "path": "a.py"}, {"text": "x", "path": "auth/config.py", "symbol": "load"}]
    reasons = ["symbol: load", "file name: configuration", "folder: auth"]
    assert order("load auth configuration", *records)[0] == (1, reasons)


def test_files_are_ranked_by_path():
    files = [{"type": "file", "path": path} for path in ("a.py", "kettle/b.py", "kettle.py")]
    assert [found.get("path") for found in rank(files, "kettle")][:3] == ["kettle.py", "kettle/b.py", "a.py"]


def test_chinese_finds_chinese_and_english():
    texts = [{"text": text} for text in ("今天天气很好", "请求失败后会自动重试", "retry()")]
    assert [at for at, reasons in order("重试", *texts) if reasons != ["no word of the query"]] in (
        [1, 2],
        [2, 1],
    )


def test_nothing_to_rank_and_nothing_to_rank_by():
    assert order("x") == []
    assert order("?!", {"text": ""}) == [(0, ["no word of the query"])]
