"""A skill's page under skills/, from which its files are made."""

from textwrap import shorten

from ..pages import templates
from ..pages.links import wikilink
from ..pages.page import Page, content_hash
from ..store.store import Store
from ..text.markdown import LINK, printable
from ..text.sentences import split_sentences
from .draft import Skill
from .standalone import standalone

DESCRIPTION_CHARS = 1024  # the limit of Agent Skills
FACTS_HEADING = "Pitfalls and checks"
_TOPIC_CHARS, _SUMMARY_CHARS = 200, 300


def is_untouched(page: Page) -> bool:
    return page.prop("text_hash") == text_hash(page.body)


def text_hash(body: str) -> str:
    return content_hash(body.replace("\r\n", "\n").encode())


def body_of(store: Store, skill: Skill, prose: str = "") -> str:
    """A model's `prose` takes the place of the procedure and the facts, whose pages are then named at its end."""
    text, sources = prose, [*skill.pages[: bool(skill.procedure)], *skill.facts]
    facts = [] if prose else [("-", said, wikilink(path, "source")) for path, said in skill.facts.items()]
    if skill.procedure and not prose:
        text, sources = standalone(skill.procedure.text), sources[:1]
    body = templates.render(
        store.settings.home,
        "skill.md",
        title=skill.title,
        intro=text and f"{text}\n\n({', '.join(wikilink(path, 'source') for path in sources)})",
        entries={FACTS_HEADING if skill.procedure else "What is known": facts} if facts else {},
        references=[(wikilink(path, store.page(path).title), purpose) for path, purpose in skill.references.items()],
    )
    return printable(body)


def description_of(skill: Skill) -> str:
    """It opens with when to use the skill, since some hosts show only its first 60 characters."""
    summary = ""
    if procedure := skill.procedure:
        paragraphs = (block.text for block in procedure.blocks if block.shape == "paragraph")
        opening = next((text for text in paragraphs if text.endswith((".", "。"))), "")
        summary = standalone((procedure.is_whole_page and procedure.page.prop("description")) or opening)
    sentences = split_sentences(" ".join(LINK.sub(r"\g<label>", summary).replace("*", "").split()))
    when = f"Use for this task: {skill.title[:_TOPIC_CHARS].rstrip('.?')}."
    return f"{when} {shorten(' '.join(sentences[:2]), _SUMMARY_CHARS, placeholder='…')}".strip()
