def test_the_miku_profile_scores_files_and_explains(tree, sh):
    tree({"README.md": "tea\n", "src/a": "tea tea\n", "vendor/b": "tea\n"})
    ranked = sh("walk | match tea | rank --profile miku").records("span")
    assert [(span["path"], span["score"], span["reasons"]) for span in ranked] == [
        ("README.md", 53, ["content-match", "match-count:1", "readme"]),
        ("src/a", 41, ["content-match", "match-count:2", "src-path"]),
        ("vendor/b", -17, ["content-match", "match-count:1", "generated-or-vendor-path"]),
    ]


def test_earlier_scores_are_kept_and_the_cut_is_said(sh):
    spans = "".join(
        f'{{"type":"span","text":"{text}","score":{score}}}\n'
        for text, score in zip("abc", (1, 3, 2), strict=True)
    )
    done = sh("rank --top 2 | render", spans)
    assert (done.out, done.err) == ("b\nc\n", "render: 1 more beyond --top\n")
