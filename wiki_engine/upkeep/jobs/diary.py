"""The jobs `diary` and `fold`: sum up each session, and fold several summaries into one that lasts."""

from ...base import caller, dates
from ...pages.frontmatter import new_header
from .conversations import IDLE_SECONDS, conversations, said
from .kind import Answer, Data, Due, Kind, Workplace, summary

PATH = "sessions/diary.md"
FOLD_AT = 6  # entries
OPENING_TURNS, LAST_TURNS = 2, 20
ENTRY_CHARS, DIARY_CHARS = 800, 2000


def _entry_due(place: Workplace) -> Due:
    for talk in conversations(place):
        if talk.settled:
            opening, rest = talk.turns[:OPENING_TURNS], talk.turns[OPENING_TURNS : talk.settled]
            data = {"opening": said(opening), "turns": said(rest[-LAST_TURNS:]), "_earlier": talk.page.prop("diary")}
            yield talk.page.path, data


def _write_entry(place: Workplace, path: str, data: Data, answer: Answer) -> None:
    store = place.store
    with store.change(f"Write the diary of {path}") as change:
        # Writing the diary must not make a session that went quiet look live again.
        if not change.page(path).prop("ended") and store.now - store.record(path).modified > IDLE_SECONDS:
            change.set(path, ended=dates.stamp(store.clock()))
        change.set(path, diary=summary(data, answer, ENTRY_CHARS), folded=None)


def _fold_due(place: Workplace) -> Due:
    survey = place.survey
    loose = [page for page in survey.current if page.text("diary") and not page.flag("folded")]
    if len(loose) >= FOLD_AT and (PATH not in survey.pages or PATH in survey.own):
        diary = place.store.get(PATH)
        so_far = " ".join(passage.text for passage in diary.passages) if diary else ""
        oldest = sorted(loose, key=lambda page: page.recorded)[:FOLD_AT]
        yield PATH, {"so_far": so_far, "sessions": {page.path: page.text("diary") for page in oldest}}


def _fold(place: Workplace, path: str, data: Data, answer: Answer) -> None:
    with place.store.change("Fold sessions into the diary") as change:
        header = new_header({"type": "diary", "source": "summary", "by": caller.current.get().name})
        change.write(path, f"{header}# Diary\n\n{summary(data, answer, DIARY_CHARS)}\n")
        for session in data["sessions"]:
            change.set(session, folded=True)


DIARY = Kind(
    _entry_due,
    'Sum up this conversation in two or three sentences, as {"summary": "..."}.',
    _write_entry,
    written_by_answers=("_earlier",),
)
FOLD = Kind(_fold_due, 'Fold these sessions into the summary so far, in one paragraph, as {"summary": "..."}.', _fold)
