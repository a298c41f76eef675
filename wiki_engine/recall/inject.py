"""The few hits that are worth putting before a model that did not ask for them."""

from collections import Counter
from collections.abc import Callable

from ..index.derive import as_lines
from ..index.queries.passages import sample_texts
from ..index.queries.records import Record
from ..index.where import EVERY_PAGE, PageFilter
from ..store.store import Store
from ..text.languages import ENGLISH, language_of, without_stop_words
from ..text.prompt import SHORT_PROMPT, questions_in, subject_words
from ..text.terms import STOP_WORDS, share_of_a_word, words
from .budget import excerpt
from .hits import Hit
from .ranking.answers import has_question_mark
from .ranking.query import Query, intent_of, parse_query
from .ranking.rank import rank_across
from .ranking.request import FLOOR, Search

CANDIDATES = 16
MOST_PASSAGES = 4  # facts are short, and may take every place
PASSAGE_BYTES = 880
NEARLY_RELEVANT = 0.42  # enough for a note that ranks among the first, once the prompt is known to be on its subject
# Facts that were learned from a project's sessions share their words with its every prompt. Set by reading a replay.
SURELY_RELEVANT = 0.65
NEAR_THE_BEST = 0.7  # a passage with less of the best one's score is left out
SUBJECT_FOR_TURNS = 3  # words; "run the tests" has been said in many an old session, to no purpose now
OPENING_CHARS = 200  # in which a turn shows that it says something
STEERING_WORDS = 2  # besides stop words
SAMPLED_PASSAGES = 15


def worth_injecting(
    wikis: dict[str, Store],
    prompt: str,
    *,
    scope: PageFilter = EVERY_PAGE,
    skip: Callable[[Record], bool] | None = None,
    project: str = "",
    include_inactive: bool = False,
    limit: int = 5,
) -> list[Hit]:
    """Best first, and each answer after its question. A prompt with no subject gets none."""
    home, questions = next(iter(wikis.values())), questions_in(prompt)
    may_be_a_name = len(prompt) <= SHORT_PROMPT and intent_of(prompt.strip()) == "entity"  # "Who is Will?"
    found: dict[tuple[str, int], Hit] = {}
    for question in questions or ([prompt] if may_be_a_name else []):
        query = parse_query(question, home.now, language=_language(home, question))
        search = Search(
            query,
            scope,
            CANDIDATES,
            include_inactive=include_inactive,
            project=project,
            least_relevance=NEARLY_RELEVANT,
            is_unasked=True,
            skip=skip,
        )
        is_specific = bool(query.phrases) or len(subject_words(query.text)) >= SUBJECT_FOR_TURNS
        hits = [hit for hit in rank_across(wikis, search) if _is_usable(hit, is_specific)]
        if not questions or _only_steers(query):
            hits = [hit for hit in hits if hit.is_named or hit.is_mentioned]
        for hit in _few(_relevant(hits), limit):
            hit.text = _injected(hit, query.stems)
            found.setdefault((hit.wiki, hit.passage["id"]), hit)
    return _few(sorted(found.values(), key=lambda hit: -hit.score), limit, near_the_best=0)


def _only_steers(query: Query) -> bool:
    """Outside English, "yes, do that please" is known by its form: it asks nothing, and says next to nothing."""
    if query.language == ENGLISH or query.phrases:
        return False
    telling = words(without_stop_words(query.text, query.language, shortest=1))
    are_keywords = telling == words(query.text) and "," not in query.text
    most = 0 if are_keywords or has_question_mark(query.text) else STEERING_WORDS
    return sum(map(share_of_a_word, telling)) <= most


def _language(store: Store, question: str) -> str:
    """A few words may not show their language. Then they are in the wiki's."""
    language = _shown_language(question)
    return store.db.memo("language", lambda: _main_language(store)) if language is None else language


def _main_language(store: Store) -> str:
    sample = Counter(filter(None, map(_shown_language, sample_texts(store.db, SAMPLED_PASSAGES))))
    return next((name for name in sample if name != ENGLISH and 2 * sample[name] >= sample.total()), ENGLISH)


def _shown_language(text: str) -> str | None:
    language = language_of(text)
    return None if language == ENGLISH and STOP_WORDS.isdisjoint(words(text)) else language


def _injected(hit: Hit, stems: list[str]) -> str:
    """A fact whole. Of a passage, the lines that answer, under the properties that go with it."""
    text: str = hit.passage["text"]
    if hit.is_fact:
        return text
    properties = excerpt(as_lines(hit.properties), PASSAGE_BYTES // 2, stems)
    return f"{properties}\n{excerpt(text, PASSAGE_BYTES - len(properties.encode()), stems)}".lstrip("\n")


def _is_usable(hit: Hit, is_specific: bool) -> bool:
    text = hit.passage["text"]
    if hit.is_empty or hit.is_outdated or "retired" in hit.marks:
        return False
    if "quote" in hit.page.props:
        return hit.relevance >= SURELY_RELEVANT
    if hit.page.type != "session":
        return True
    return is_specific and bool(subject_words(text[:OPENING_CHARS]) - subject_words(hit.passage["speaker"]))


def _relevant(hits: list[Hit]) -> list[Hit]:
    """Relevance tells best whether the notes hold the subject at all, and the score tells best which of them does."""
    notes = [hit for hit in hits if not hit.is_fact and not hit.passage["speaker"]]
    if any(note.relevance >= FLOOR for note in notes):
        return [hit for hit in hits if hit.relevance >= FLOOR or hit.answers or hit in notes]
    return [hit for hit in hits if hit.relevance >= FLOOR or hit.answers]


def _few(hits: list[Hit], limit: int, near_the_best: float = NEAR_THE_BEST) -> list[Hit]:
    """The best hits, with the answers to those that are questions."""
    leading = [hit for hit in hits if hit.answers is None]
    passages = [hit for hit in leading if not hit.is_fact]
    near = [hit for hit in passages if hit.is_mentioned or hit.score >= near_the_best * passages[0].score]
    passages = sorted(near, key=lambda hit: not hit.is_mentioned)[:MOST_PASSAGES]
    kept = [hit for hit in leading if hit.is_fact or hit in passages][:limit]
    return [hit for hit in hits if hit in kept or hit.answers in kept]
