"""The last step for all HTML that is made from a page: only known tags, attributes and addresses pass."""

import re

import nh3
from markupsafe import Markup, escape

_MATH_TAGS = set(
    "math menclose mfrac mi mmultiscripts mn mo mover mpadded mphantom mprescripts mroot mrow mspace msqrt mstyle "
    "msub msubsup msup mtable mtd mtext mtr munder munderover".split()
)
_MATH_ATTRIBUTES = set(
    "accent columnalign display displaystyle fence form linethickness lspace mathvariant maxsize minsize "
    "movablelimits rspace scriptlevel stretchy width".split()
)
_TEXT_TAGS = set(
    "a abbr audio b bdi bdo blockquote br caption center cite code dd del details dfn div dl dt em figcaption figure "
    "font h1 h2 h3 h4 h5 h6 hr i img input ins kbd li mark ol p pre q rp rt ruby s samp section small span strike "
    "strong sub summary sup table tbody td tfoot th thead time tr tt u ul var video wbr".split()
)
_TAGS = _TEXT_TAGS | _MATH_TAGS
_ATTRIBUTES = {
    "*": {"class", "id", "dir", "lang", "title"},
    "a": {"href"},
    "audio": {"src", "controls", "preload"},
    "details": {"open"},
    "img": {"src", "alt", "width", "height", "loading"},
    "input": {"checked"},
    "ol": {"start"},
    "td": {"colspan", "rowspan"},
    "th": {"colspan", "rowspan"},
    "video": {"src", "controls", "preload"},
} | dict.fromkeys(_MATH_TAGS, _MATH_ATTRIBUTES)
# A page cannot borrow the look of the site's own banners and buttons, nor the ids that its script relies on.
_CLASS = re.compile(r"(?:align|callout|embed|footnote|task-list)[\w-]*|hashtag|math|missing|not-shown")
_ID = re.compile(r"[hb]-|fn")
_ATTACHMENT = re.compile(r"/file/(?!.*(?:/|%2f|\\)(?:\.|%2e))(?!\.|%2e)[\w%/.~-]+", re.I)

_ACTIVE = re.compile(r"<(script|style|iframe|svg|object|form)\b(?:(?!<\1\b).)*?</\1\s*>", re.S | re.I)
_ANY_TAG = re.compile(r"</?([A-Za-z][^\s/<>]*)[^<>]*>")


def not_shown(what: str) -> Markup:
    return Markup('<span class="not-shown">Not shown: {}</span>').format(what)


def _allowed(tag: str, attribute: str, value: str) -> str | None:
    if attribute == "class":
        return " ".join(name for name in value.split() if _CLASS.fullmatch(name)) or None
    if attribute == "id":
        return value if _ID.match(value) else None
    if attribute == "src":
        return value if _ATTACHMENT.fullmatch(value) else None
    return value


_cleaner = nh3.Cleaner(
    tags=_TAGS,
    attributes=_ATTRIBUTES,
    attribute_filter=_allowed,
    set_tag_attribute_values={"input": {"type": "checkbox", "disabled": ""}},
    url_schemes={"http", "https", "mailto", "obsidian"},
    link_rel="noreferrer nofollow",
)


def sanitised(html: str) -> Markup:
    """Safe HTML. Nothing vanishes in silence: active content leaves a note, and `List<String>` stays as text."""
    html = _ACTIVE.sub(lambda found: not_shown(f"HTML <{found[1].lower()}>"), html)
    html = _ANY_TAG.sub(lambda found: found[0] if found[1].lower() in _TAGS else escape(found[0]), html)
    return Markup(_cleaner.clean(html))
