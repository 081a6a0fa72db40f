"""What the model knows of a homograph's context."""

from collections.abc import Sequence

from voxroute_core.text.pronunciation.homographs.clause import parse, role
from voxroute_core.text.pronunciation.homographs.table import Homograph
from voxroute_core.text.pronunciation.homographs.tokens import Token

_EDGE = Token("|", "stop", "lower", 0, 0)
# Only so many tokens to each side count, which keeps the cost linear in the text.
REACH = 12
_SKIPPED = ("adverb", "not")
_MODIFIERS = ("adjective", "noun", "word", "name", "number", "hyphen", "degree", "quote")
_AUXILIARIES = ("modal", "do", "have", "be", "to", "'d", "please", "causative")
_VERBS = (*_AUXILIARIES, "past", "verbs", "verb", "linking", "stop")
_TOPICAL = ("noun", "plural", "word", "name", "adjective", "ing", "past", "verb", "place")
_SHARED_WITH = {
    "noun": ("base", "verb"),
    "adjective": ("adjective", "base", "verb"),
    "plural": ("plural", "verb"),
    "tense": ("tense",),
    "quality": ("quality",),
    "sense": (),
}


def features(homograph: Homograph, tokens: Sequence[Token], at: int) -> list[str]:
    """Each is "owner template=value". The owner is a group of words, or "@" and one word."""
    before = tokens[max(at - REACH, 0) : at][::-1]
    after = tokens[at + 1 : at + 1 + REACH]
    left, right = [*before, *[_EDGE] * 3], [*after, *[_EDGE] * 3]
    syntax = [*_neighbours(left, tokens[at].case, right), *_structure(left, right)]
    owners = list(_SHARED_WITH[homograph.kind])
    if homograph.word:
        owners.append(f"@{homograph.word}")
    found = [f"{owner} {feature}" for owner in owners for feature in syntax]
    if homograph.word:
        # "tears" is about what "tear" is about.
        stem = homograph.word.removesuffix("s") if homograph.kind == "plural" else homograph.word
        owner = "tense" if homograph.kind == "tense" else f"@{stem}"
        template = "topic" if homograph.readings[0].name in ("n", "a") else "sense"
        topics = (t.word for t in (*before, *after) if t.word_class in _TOPICAL)
        found += dict.fromkeys(f"{owner} {template}={word.removesuffix('s')}" for word in topics)
    return found


def _structure(before: Sequence[Token], after: Sequence[Token]) -> list[str]:
    clause = parse(before, after)
    frame = f"{clause.opener} {clause.phrase}"
    return [
        f"clause=frame {frame}",
        f"clause=opener {clause.opener}",
        f"clause=following {clause.following}",
        f"clause=phrase {clause.phrase} {clause.other_verbs}",
        f"clause=time {clause.time}",
        f"frame=following {frame} {clause.following}",
        f"frame=verbs {frame} {clause.other_verbs}",
        f"frame=time {frame} {clause.time}",
        f"frame=ahead {clause.following} {role(after[1])}",
        f"frame=around {role(before[0])} {clause.following} {role(after[1])}",
    ]


def _neighbours(before: Sequence[Token], case: str, after: Sequence[Token]) -> list[str]:
    """`before` runs backwards. Both end in edges."""
    (l1, l2, l3), (r1, r2) = before[:3], after[:2]
    left, left2, right, right2 = l1.word_class, l2.word_class, r1.word_class, r2.word_class
    # "will not always record" is "will record", and "a long phone record" is "a record".
    plain = [token for token in before if token.word_class not in _SKIPPED]
    head = next(token for token in plain if token.word_class not in _MODIFIERS)
    verb = next(token for token in before if token.word_class in _VERBS)
    next_verb = next(token for token in after if token.word_class in _VERBS)
    has_past = any(token.word_class == "past" or token.word == "was" for token in (*before, *after))
    return [
        "bias=",
        f"case={case}",
        f"case={case} {l1.case} {r1.case}",
        f"class=-1 {left}",
        f"class=-2 {left2}",
        f"class=+1 {right}",
        f"class=+2 {right2}",
        f"class=plain {plain[0].word_class}",
        f"class=head {head.word_class}",
        f"class=past {has_past}",
        f"classes=-2-1 {left2} {left}",
        f"classes=-1+1 {left} {right}",
        f"classes=+1+2 {right} {right2}",
        f"classes=plain {plain[1].word_class} {plain[0].word_class}",
        f"classes=head {head.word_class} {left}",
        f"classes=verb {verb.word_class} {plain[0].word_class}",
        f"classes=next {next_verb.word_class} {left}",
        f"triple=left {l3.word_class} {left2} {left}",
        f"triple=around {left2} {left} {right}",
        f"triple=right {left} {right} {right2}",
        f"word=-1 {l1.word}",
        f"word=+1 {r1.word}",
        f"word=plain {plain[0].word}",
        f"far=-2 {l2.word}",
        f"far=+2 {r2.word}",
        f"far=verb {verb.word}",
        f"ending=-1 {l1.word[-2:]}",
        f"ending=+1 {r1.word[-2:]}",
        f"pair=left {l2.word} {l1.word}",
        f"pair=right {r1.word} {r2.word}",
        f"pair=around {l1.word} {r1.word}",
        f"mixed=left {l2.word} {left}",
        f"mixed=right {r1.word} {right2}",
        f"mixed=before {l1.word} {right}",
        f"mixed=after {left} {r1.word}",
    ]
