"""A record's parts, without what databases write in their own ways."""

import html
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from graphtrans_loaders.citations.works import Publication, without_initials

SMALL_WORDS = frozenset(
    ("a", "an", "the", "of", "and", "in", "on", "for", "de", "la", "le", "der", "und", "et", "fur")
)
_MARKUP = re.compile(r"</?(?:su[bp]|inf|sc|scp|[ibu]|em|strong|italic|bold|span|p)\b[^<>]*>", re.I)
_LETTERS = str.maketrans(
    {"α": "alpha", "β": "beta", "γ": "gamma", "δ": "delta", "κ": "kappa", "ω": "omega"}
    | {"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "e", "œ": "e", "&": " and "}
)
_ACCENTS = re.compile("[\u0300-\u036f]")
_WORD = re.compile(r"\d+|[^\W\d_]+")
# British and American spellings, and German umlauts written out. The letter comes first, for speed.
_SPELLINGS = re.compile(r"[aoue](?:(?<=[^\W\d_][ao])(?=e\w)|(?<=\w\wou)(?=r)|(?<=\wue)(?=\w))")
# MEDLINE's and Embase's remarks: [French], [Review] [16 refs], [Erratum appears in …].
_REMARK = re.compile(
    r"(?<=[^\s\[])[ .]+\[(?!part\b|\d+[a-z]|[ivx]+\])[^\]]*(?:\][\s.]*(?:\[.*)?)?$"
)
_CORRECTED = re.compile(r"\((?:vol\.? \d+, pg? |[^()]*\((?:\w+ )?\d{4}\),? (?:vol|\d)).*$")
_NUMERALS = {"one": "1", "two": "2", "three": "3", "ii": "2", "iii": "3", "versus": "vs"}
_NOTICES = {
    "correction": re.compile(
        r"^\W*(?:(?:author|publisher) )?(?:errat(?:um|a)|corrigend(?:um|a)|addendum"
        r"|(?:correction|retraction(?: note| notice)?|expression of concern)(?= to\b| for\b|:))"
        r"(?: to\b| for\b)?|[:.(\[-] ?(?:erratum|corrigendum|correction|retraction)\W*$"
    ),
    "reply": re.compile(
        r"^\W*(?:in |the )?(?:authors?\W*s? )?(?:reply|response(?= to\b|:))(?: to\b)?"
        r"|\b(?:in )?(?:(?:the )?authors?\W*s? )?(?:reply|replies|respond)\W*$"
        r"|[:.-] ?(?:authors?\W*s? )?response\W*$"
    ),
    "comment": re.compile(
        r"^\W*(?:(?:editorial )?comment(?:ary|s)?(?: on\b|:)|re:)"
        r"|[:.-] ?(?:editorial )?comment(?:ary)?\W*$"
    ),
}
# Few titles have any of these, and the others are spared the patterns above.
_OF_A_NOTICE = re.compile("errat|corr|addend|retract|concern|repl|respon|comment|re:")
_KINDS = {
    "correction": "errat|correction",
    "thesis": "thes|dissert",
    "book": "^e?d?book$",
    "report": "^rprt$|^(tech)?report$",
    "preprint": "preprint|unpb|posted",
    "conference": "^conf$|^abst$|cpaper|conference|meeting|inproceedings",
    "article": "^jour$|article",
}
_MEETING = re.compile("conference|congress|meeting", re.IGNORECASE)
_PAGE_RANGE = re.compile(r"(?:pp?\.? )?([a-z]*)\.? ?(\d{1,12})([a-z]*)(?:\W+[a-z]*(\d{1,12}))?")
_NO_PAGES = re.compile(
    r"jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec|\d/\d+/\d|^\d{4}-\d\d-\d\d|^\d+ ?p"
)
_NOBODY = frozenset(("anonymous", "anon", "author", "authors", "unknown"))
_PARTICLES = frozenset(("van", "von", "den", "der", "de", "del", "da", "di", "dos", "la", "le"))
_LONGEST_PAPER = 40
_OF_A_REGISTER = "10.1002/central/"  # Cochrane's DOI for its own record of a paper


class Pages(NamedTuple):
    """Where a record stands in its volume. 0 is unknown."""

    first: int = 0
    last: int = 0
    number: int = 0
    """Of the article, in a journal that has such."""
    shared: bool = False
    """Whether they are a supplement's, as are S12 and 290A, or several works are given them."""

    @property
    def filled(self) -> int:
        """How many the record has to itself. A meeting's abstracts may all be given its range."""
        count = self.last - self.first + 1
        return 0 if self.shared or count > _LONGEST_PAPER else count


class RecordProfile(NamedTuple):
    """What two records are compared by. What is unknown is empty."""

    ids: tuple[tuple[str, str], ...]
    """Those that a database gives to one record only, each after the database."""
    doi: str
    words: tuple[str, ...]
    title: str
    """The words, joined."""
    notice: str
    """``correction``, ``reply`` or ``comment``, if the title says that it is about another work."""
    surname: frozenset[str]
    """The words of the first author's surname."""
    names: frozenset[str]
    """All the words of that name, since databases disagree on which are the surname."""
    initials: frozenset[str]
    authors: frozenset[str]
    """Each as a surname and an initial."""
    year: int
    journal: tuple[str, ...]
    volume: str
    issue: str
    pages: Pages
    opening: str
    """The start of the abstract, as it is written."""
    kind: str
    at_meeting: bool
    """Whether the journal's name is followed by a meeting's, or is one."""

    @property
    def abstract(self) -> str:
        """The first letters of the abstract. Few records are ever compared by them."""
        return _first_letters(self.opening)

    @property
    def is_bare(self) -> bool:
        """Whether it is no more than an id."""
        return not (self.title or self.abstract or self.surname or self.pages.first)


def profiles_of(records: Iterable[Publication]) -> list[RecordProfile]:
    """Reduce records, and mark the ranges of pages that are given to several works."""
    profiles, titles = list(map(profile_of, records)), defaultdict(set)
    for one in profiles:
        titles[one.year, one.volume, one.pages].add((one.title[:10], one.surname))
    return [
        one._replace(pages=one.pages._replace(shared=True))
        if len(titles[one.year, one.volume, one.pages]) > 2
        else one
        for one in profiles
    ]


def profile_of(record: Publication) -> RecordProfile:
    """Reduce a record. What was looked up counts only if the record has no title of its own."""
    record = record if "title" in record.fields else record.completed()
    words, notice = _title(record.text("title"))
    authors = record.text("authors").split("; ", 30)[:30]
    surname, names = _person(authors[0])
    doi = record.ids.get("doi", "")
    return RecordProfile(
        ids=tuple(
            (id_.rpartition(":")[0] or kind, id_)
            for kind, id_ in sorted(record.ids.items())
            if kind != "doi"
        ),
        doi="" if doi.startswith(_OF_A_REGISTER) else doi,
        words=words,
        title="".join(words),
        notice=notice,
        surname=surname,
        names=names,
        initials=frozenset(_initials(authors[0])),
        authors=frozenset(filter(None, map(_with_initial, authors))),
        year=int(record.fields.get("publication_year") or 0),
        journal=_journal(record.text("journal")),
        volume=_leading_number(record.text("volume")),
        issue=_leading_number(record.text("issue")),
        pages=_pages(record.text("pages"), record.text("article_number")),
        opening=record.text("abstract")[:500],
        kind=_kind(record.text("type")),
        at_meeting=bool(_MEETING.search(record.text("journal"))),
    )


def _plain(text: str) -> str:
    text = _MARKUP.sub("", html.unescape(text)).casefold()
    if text.isascii():
        return text.replace("&", " and ")
    return _ACCENTS.sub("", unicodedata.normalize("NFKD", text)).translate(_LETTERS)


def _words(plain: str) -> list[str]:
    return _WORD.findall(_SPELLINGS.sub("", plain))


@lru_cache(1 << 16)
def _first_letters(text: str) -> str:
    return "".join(_words(_plain(text)))[:300]


def _title(text: str) -> tuple[tuple[str, ...], str]:
    """Return the words of the work that is meant, and whether this is only a notice about it.

    >>> _title("[Tumour of the <i>CNS</i>]. [Review] [French]"), _title("Erratum to: Moss")
    ((('tumor', 'of', 'the', 'cns'), ''), (('moss',), 'correction'))
    """
    plain = _REMARK.sub("", _plain(text[:1000]))
    plain, corrected = _CORRECTED.subn("", re.sub(r"\b-\b", " ", plain))
    notice = "correction" * corrected
    for kind, pattern in _NOTICES.items() if _OF_A_NOTICE.search(plain) else ():
        rest, found = pattern.subn("", plain)
        if found:
            plain, notice = rest if _WORD.search(rest) else plain, notice or kind
    return tuple(_NUMERALS.get(word, word) for word in _words(plain)), notice


@lru_cache(1 << 16)
def _person(author: str) -> tuple[frozenset[str], frozenset[str]]:
    """Return the words of a surname, and those of the whole name.

    >>> [sorted(_person(name)[0]) for name in ("van Aa, Jo", "Jo Roe-Poe", "Li W.", "[Anonymous]")]
    [['aa'], ['poe', 'roe'], ['li'], []]
    """
    # Springer writes its authors with nothing between them.
    if "," not in author and len(author.split()) > 2:
        author = re.split(r"(?<=\w[a-zà-ÿ]{2})(?=[A-Z][a-zà-ÿ.])", author[:200])[0]
    surname, comma, _ = author[:200].partition(",")
    short = without_initials(surname)
    if not comma and short == surname.strip():
        short = short.rpartition(" ")[2]
    own, every = (
        frozenset(word for word in _words(_plain(text).replace("'", "")) if len(word) > 1)
        for text in (short, author[:200])
    )
    own = frozenset() if every & _NOBODY else own - _PARTICLES or own
    return own, every


@lru_cache(1 << 16)
def _initials(author: str) -> str:
    """Return the first letters of the given names: 'jd' of 'Roe JD', and of 'John Doyle Roe'."""
    surname, _ = _person(author)
    given = (word for word in _words(_plain(author[:200])) if word not in surname | _PARTICLES)
    return "".join(word if len(word) < 3 else word[0] for word in given)


def _with_initial(author: str) -> str:
    surname, _ = _person(author)
    return f"{max(surname)} {_initials(author)[:1]}" if surname else ""


@lru_cache(1 << 14)
def _journal(name: str) -> tuple[str, ...]:
    """Return the words of a journal's name, without its subtitle, its town or a meeting's name."""
    own = re.split(r"\. ?conference\b|\s*[:(=\[]", _plain(name[:300]))[0]
    return tuple(word for word in _words(own) if word not in SMALL_WORDS)


def _leading_number(text: str) -> str:
    """Of ``61 (Supplement 1)``, 61. Ovid leaves some volumes with only the end of that."""
    found = re.match(r"(?:vol\w*\W*)?0*(\d++)(?!\))", text.strip().lower())
    return found[1] if found else ""


def _pages(pages: str, number: str) -> Pages:
    """Read ``221-8``, ``S12`` or ``e0127``. A spreadsheet's date or a count of pages is none."""
    numbered = re.search(r"\d{1,12}", number)
    own = Pages(number=int(numbered[0]) if numbered else 0)
    found = _PAGE_RANGE.match(pages := pages.lower())
    if not found or _NO_PAGES.search(pages):
        return own
    before, first, after, last = found.groups("")
    last = first[: max(len(first) - len(last), 0)] + last
    return own._replace(first=int(first), last=int(last), shared=bool(before or after))


@lru_cache(1 << 10)
def _kind(type: str) -> str:
    return next((kind for kind, marks in _KINDS.items() if re.search(marks, type.lower())), "")
