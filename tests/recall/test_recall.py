import pytest

from wiki_engine import InvalidError, TooLargeError

from ..helpers import paths


@pytest.fixture
def pages(put):
    return lambda **texts: [put(f"{name}.md", text) for name, text in texts.items()]


@pytest.mark.parametrize("method", ["hybrid", "keyword", "vector"])
def test_a_narrow_filter_still_finds_its_page(wiki, put, method):
    for number in range(200):
        put(f"noise/{number}.md", f"---\ndate: 2030-01-01\n---\ndeploy server {number}")
    header = "type: guide\ntags: [ops/night]\nproject: Big Ferry\ndate: 2020-05-06\nowner: Ana"
    put("ops/a.md", f"---\n{header}\n---\nWe deploy the server after the last boat has docked.")
    for filters in [
        {"type": "Guide,rule"}, {"tags": "ops"}, {"folder": "ops/"}, {"project": "big ferry"},
        {"since": "2020-05-06", "until": "2020-05-06"}, {"where": {"Owner": "ana"}},
    ]:  # fmt: skip
        assert paths(wiki.recall("deploy server", method=method, **filters)) == ["ops/a.md"], filters
        assert (
            paths(wiki.list(**filters), "pages") == paths(wiki.search("deploy", **filters), "matches") == ["ops/a.md"]
        )


def test_many_long_pages_stay_within_the_budget(wiki, put):
    for number in range(30):
        put(f"{number}.md", "\n\n".join(f"deploy w{number}x{part} and so on. " * 40 for part in range(30)))
    reply = wiki.recall("deploy", limit=20, max_tokens=1000)
    assert reply["hits"] and sum(len(hit["text"]) for hit in reply["hits"]) <= 4000
    assert reply["truncated"] and "`read`" in str(reply["notices"])
    assert all(hit["text"] in wiki.read(hit["path"], lines=hit["lines"])["content"] for hit in reply["hits"])
    assert len(set(paths(wiki.recall("deploy", limit=20, per_page=1)))) == 20


def test_search_syntax_and_stray_characters_are_plain_words(wiki, pages):
    pages(a="Who is on call? The owner is ops.")
    odd = [
        '"half',
        "NOT",
        "*",
        "a AND (b",
        "^x",
        "NEAR(a b)",
        "'; --",
        "\0",
        '""',
        "🚀",
        "\u200b",
        "\u0301",
        "'s",
        "_",
        ".",
    ]
    for query in [*odd, "0000-00", "in 9999-12", "31 february", "999 years ago", "x" * 9000]:
        for method in ("hybrid", "keyword", "vector"):
            assert isinstance(wiki.recall(query, method=method)["hits"], list)
    assert paths(wiki.recall("who's on call?"))[0] == paths(wiki.recall("owner: ops"))[0] == "a.md"
    with pytest.raises(InvalidError):
        wiki.recall(" ")
    with pytest.raises(TooLargeError):
        wiki.recall("x" * 10_001)


@pytest.mark.parametrize(
    "cases",
    [
        {"C++": "We write it in C++.", "C#": "We write it in C#.", "C": "We write it in C."},
        {'"blue green"': "A blue green release.", '"green blue"': "A green blue release."},
        {"get_user_id": "Call get_user_id.", "getUserName": "Call getUserName.", "src/user.py": "See src/user.py"},
        {"v1.2.3": "Fixed in v1.2.3.", "v1.3.2": "Fixed in v1.3.2.", "ERR-4012": "ERR-4012", "ERR-4021": "ERR-4021"},
        {"k8s": "---\naliases: [k8s]\n---\nx", "harbour": "---\ntags: [harbour]\n---\nx", "tides": "## Tides\nx"},
        {
            "数据库": "我们周五迁移数据库", "猫": "我的猫很可爱", "ฐานข้อมูล": "เราจะย้ายฐานข้อมูลวันศุกร์",
            "किताब": "मेज़ पर किताबें हैं", "сервер": "Мы обновили серверы", "مكتبة": "ذهبت إلى المكتبة",
            "データベース": "金曜日にデータベースを移行", "서버": "서버를 옮겼다", "zurich": "Büro in Zürich",
        },
    ],
)  # fmt: skip
@pytest.mark.parametrize("method", ["hybrid", "keyword"])
def test_each_query_finds_its_own_page_first(wiki, put, cases, method):
    for number, text in enumerate(cases.values()):
        put(f"p{number}.md", text)
    assert [paths(wiki.recall(query, method=method))[:1] for query in cases] == [
        [f"p{n}.md"] for n in range(len(cases))
    ]


def test_dates_in_the_query_favour_that_time(wiki, put):
    cases = {"last week": "2031-03-05", "in January": "2031-01-15", "yesterday": "2031-03-11", "in 2029": "2029-06-01"}
    for day in cases.values():
        put(f"{day}.md", "The engine was serviced.")
    assert {words: paths(wiki.recall(f"engine service {words}"))[0][:-3] for words in cases} == cases


def test_time_counted_back_is_a_period_and_not_words_to_find(wiki, put):
    put("2031-02-26.md", "The engine was serviced.")
    put("2031-02-25.md", "Two weeks ago the mast was serviced.")
    assert paths(wiki.recall("engine serviced two weeks ago"))[0] == "2031-02-26.md"
    assert "2031-02-25.md" not in paths(wiki.recall("engine two weeks ago", method="keyword"))
    assert "2031-02-25.md" in paths(wiki.recall("two weeks ago"))
    assert "2031-02-25.md" in paths(wiki.recall('engine "two weeks ago"', method="keyword"))


def test_the_signals_add_up_to_the_score(wiki, pages):
    pages(a="Backups run nightly.", b="Backups are kept for a year.")
    hits = wiki.recall("nightly backups", explain=True)["hits"]
    assert len(hits) >= 2 and {"keywords", "meaning"} <= hits[0]["signals"].keys()
    assert all(sum(hit["signals"].values()) == pytest.approx(hit["score"], abs=0.002) for hit in hits)
    assert "signals" not in wiki.recall("backups")["hits"][0]
    assert all("relevance" in hit for hit in hits)


def test_a_hit_is_explained_even_when_its_relevance_is_zero(wiki, put):
    put("chat.md", "---\ntype: session\n---\n**Ana:** Which harbour?\n\n**Bo:** Kirkwall.\n\n**Ana:** Fine.\n")
    hits = wiki.recall("harbour", method="keyword", explain=True)["hits"]
    [answer] = [hit for hit in hits if "Kirkwall" in hit["text"]]
    assert answer["relevance"] == 0 and answer["signals"]["context"] > 0


def test_what_follows_a_match_ranks_above_what_led_up_to_it(wiki, put):
    turns = [
        "The export uses a lock file.",
        "Done.",
        "The nightly export hangs forever.",
        "Looking.",
        "The export uses a temp file.",
    ]
    said = "\n\n".join(f"**assistant**: {turn}" for turn in turns)
    put("sessions/work.md", f"---\ntype: session\n---\n{said}\n")
    texts = [hit["text"] for hit in wiki.recall("nightly export hangs", method="keyword")["hits"]]
    assert [text for text in texts if "file" in text] == [f"**assistant**: {turns[at]}" for at in (4, 0)]


def test_a_turn_ranks_above_the_card_that_repeats_it(wiki, put):
    outcome = "The importer was slow because it opened the archive once for each member."
    put(
        "sessions/work.md",
        f"---\ntype: session\n---\n## Outcome\n\n{outcome}\n\n## Transcript\n\n"
        f"**user**: Go on.\n\n**assistant**: {outcome} I will leave the exporter as it is.\n",
    )
    assert wiki.recall("why was the importer slow?")["hits"][0]["text"].startswith("**assistant**")


def test_recall_knows_when_nothing_is_relevant(wiki, pages):
    pages(a="Backups of the database run nightly.")
    assert wiki.recall("when do database backups run")["relevant"]
    assert wiki.recall("recipe for lemon cake", relevant_only=True) == {"hits": [], "relevant": False}


def test_a_page_whose_best_passage_is_a_repeat_shows_its_next_one(wiki, put):
    shared = "## Schedule\n\nBackups run nightly at two, and are copied to the second site.\n\n"
    put("a/note.md", shared + "## Keys\n\nThe nightly backups are encrypted with the office key.")
    put("b/note.md", shared + "## Drill\n\nEach month one of the nightly backups is restored.")
    hits = wiki.recall("backups run nightly", per_page=1)["hits"]
    assert sorted(paths({"hits": hits})) == ["a/note.md", "b/note.md"]
    assert ["second site" in hit["text"] for hit in hits] == [True, False]


def test_near_duplicates_are_thinned(wiki, put):
    for number in range(8):
        put(f"copy{number}/note.md", "Backups run nightly at two, and are copied to the second site.")
    put("other/note.md", "Nightly backups are checked by restoring one on the first Monday of each month.")
    assert "other/note.md" in paths(wiki.recall("backups run nightly", limit=3))


def test_a_superseded_fact_gives_way_and_is_kept(wiki, put):
    put("facts/birch.md", "---\ncreated: 2030-01-10\n---\nStaging runs on birch")
    put("facts/cedar.md", '---\ncreated: 2030-06-10\nsupersedes: ["[[facts/birch]]"]\n---\nStaging moved to cedar')
    reply = wiki.recall("staging host")
    assert (reply["hits"][0]["path"], reply["hits"][0]["date"]) == ("facts/cedar.md", "2030-06-10")
    assert "facts/birch.md" not in paths(reply) and wiki.read("birch")["superseded_by"] == "facts/cedar.md"
    assert paths(wiki.recall("staging host", as_of="2030-03-01"))[0] == "facts/birch.md"


def test_similar_and_search(wiki, pages):
    pages(a="Backups run nightly.", b="Intro\r\nRestore the nightly backups (v2).\r\n", c="Lemon cake.")
    assert paths(wiki.similar("a"))[0] == "b.md"
    expected = [{"path": "b.md", "line": 2, "text": "Restore the nightly backups (v2)."}]
    assert wiki.search("(V2")["matches"] == wiki.search(r"v\d\)\.$", regex=True)["matches"] == expected
    with pytest.raises(InvalidError):
        wiki.search("(", regex=True)
