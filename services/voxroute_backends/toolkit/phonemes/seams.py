"""Where in a sentence a change from one rendering to another is least heard."""

from collections.abc import Sequence
from itertools import pairwise

from voxroute_backends.phoneme import Run, is_sound

# Pitch cannot jump where there is none, and hardly where the mouth is closed.
_UNVOICED, _CLOSED = set("ptkqcfθsʃçxʧʦʨɕʂʈ"), set("bdɡgʤʣʥ")
_STRESS_MARKS = "ˈˌ"
_AT_PAUSE, _IN_UNVOICED, _IN_CLOSURE, _IN_VOICE = range(4)


def best_stop(runs: Sequence[Run], candidates: range) -> int:
    """The word to stop before. Among equals, the last."""
    phonemes = [p for run in runs for p in run if p.symbol not in _STRESS_MARKS]
    sounds = [(place, p) for place, p in enumerate(phonemes) if p.word is not None]
    audibility = dict.fromkeys(reversed(candidates), _IN_VOICE)
    for (end, last), (start, first) in pairwise(sounds):
        if first.word == last.word or first.word not in audibility:
            continue
        between = (phoneme.symbol for phoneme in phonemes[end + 1 : start])
        if any(not (symbol.isspace() or is_sound(symbol)) for symbol in between):
            audibility[first.word] = _AT_PAUSE
        # English voices a last "t" before a vowel.
        elif first.symbol[0] in _UNVOICED or last.symbol[0] in _UNVOICED - {"t"}:
            audibility[first.word] = _IN_UNVOICED
        elif first.symbol[0] in _CLOSED:
            audibility[first.word] = _IN_CLOSURE
    return min(audibility, key=audibility.__getitem__)
