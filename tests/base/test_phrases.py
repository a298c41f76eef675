from wiki_engine.base.phrases import shortened


def test_a_long_text_is_cut_at_the_end_of_a_word():
    assert shortened("The deploy\nruns on Fridays", 18) == "The deploy runs…"


def test_text_without_spaces_is_not_cut_back_to_its_first_word():
    assert shortened("Redis " + "缓存" * 100, 60) == "Redis " + "缓存" * 27 + "…"
