"""Other languages are found, and injected, as English is."""

import pytest

from wiki_engine import Wiki
from wiki_engine.index.vectors import tier
from wiki_engine.text.languages import language_of

from ..helpers import configure, paths


def given(wiki, prompt):
    return wiki.context(prompt, layers="facts")["context_xml"]


@pytest.mark.parametrize(
    ("language", "texts"),
    [
        ("en", ["die casting in Germany", "Who is Ana de la Cruz?", "ERR-4012", "why is the label 我们 cut?", ""]),
        ("de", ["Was ist in der Kiste?", "Wer ist Ana?"]),
        ("es", ["¿Dónde está la llave del almacén?"]),
        ("ru", ["Где ключ?"]),
        ("zh", ["我们用的是MySQL吗"]),
        ("", ["σκάφος", "სახლი"]),
    ],
)
def test_a_language_is_known_by_its_stop_words(language, texts):
    assert [language_of(text) for text in texts] == [language] * len(texts)


def test_stop_words_bring_nothing_and_a_subject_brings_its_fact(wiki):
    wiki.remember("Das Lager wird am Montag geputzt.")
    wiki.remember("Die Rechnungen gehen an das Büro in Bonn.")
    for prompt in ("Ja, mach das bitte.", "Und was ist mit dem anderen?", "Wie wird das Wetter in Rom?"):
        assert "page=" not in given(wiki, prompt), prompt
    xml = given(wiki, "Wohin schicke ich die Rechnung?")
    assert "Bonn" in xml and "Montag" not in xml


def test_a_chinese_question_brings_an_old_chinese_session(wiki, put):
    turns = ["**user**: 支付服务的超时时间应该设置成多少？", "**assistant**: 建议设为三十秒，因为银行接口比较慢。"]
    put("sessions/a.md", "\n\n".join(turns))
    put("sessions/b.md", "**user**: 周末我们去哪里爬山？\n\n**assistant**: 香山不错。")
    xml = given(wiki, "我们之前讨论的支付超时是多少来着？")
    assert "三十秒" in xml and "香山" not in xml
    assert "page=" not in given(wiki, "请帮我写一首关于春天的诗")


def test_status_names_the_setting_for_a_wiki_in_another_language(wiki, put, root):
    put("a.md", "The ferry leaves at noon, and it is back by six.")
    assert "multilingual" not in str(wiki.status())
    for number in range(9):
        put(f"{number}.md", f"Die Fähre {number} legt um zwölf ab, und sie ist um sechs zurück.")
    assert 'model = "multilingual"' in str(wiki.status()["advice"])
    configure(root, 'model = "none"')
    with Wiki(root) as opened:
        assert "multilingual" not in str(opened.status())


def test_without_onnxruntime_the_first_tier_serves(wiki, root, monkeypatch):
    monkeypatch.setattr(tier, "find_spec", lambda name: None)
    with Wiki(root) as opened:
        fact = opened.remember("Customers get their money back within thirty days")["path"]
        reply = opened.recall("when do customers get money back?", explain=True)
        assert paths(reply)[0] == fact and "notices" not in reply
        assert "meaning" in reply["hits"][0]["signals"] and "transformer" not in reply["hits"][0]["signals"]
        assert "first tier alone" in str(opened.status()["advice"]) and not opened.index(wait=True)["waiting"]


@pytest.mark.parametrize(
    ("fact", "steering", "question"),
    [
        ("Bitte mach vor jedem Release eine Sicherung.", ["Ja, mach das bitte.", "mach das"], "Sicherung wann?"),
        ("Por favor, envía las facturas a Sevilla.", ["Sí, hazlo por favor.", "vale, gracias"], "facturas?"),
        ("Перед релизом сделай резервную копию.", ["Да, сделай это, пожалуйста."], "Нужна ли резервная копия?"),
        ("リリースの前にバックアップをお願いします。", ["はい、お願いします。"], "バックアップは必要？"),
        ("发布之前请先备份数据库，然后继续。", ["好的，请继续。"], "需要备份吗"),
        ("ทำความสะอาดโกดังทุกวันจันทร์", ["ได้ ทำเลยครับ"], "โกดังทำความสะอาดวันไหน"),
    ],
)
def test_steering_brings_no_fact_that_shares_its_words(wiki, fact, steering, question):
    wiki.remember(fact)
    assert not any("page=" in given(wiki, prompt) for prompt in steering)
    assert fact in given(wiki, question)


def test_a_prompt_too_short_to_show_its_language_is_in_the_wikis(wiki):
    wiki.remember("Das Lager wird am Montag geputzt.")
    wiki.remember("Die Rechnungen gehen an das Büro in Bonn.")
    xml = given(wiki, "Rechnungen wohin?")
    assert "Bonn" in xml and "Montag" not in xml
