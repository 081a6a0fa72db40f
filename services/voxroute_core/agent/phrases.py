"""What a transcript's words say about whose turn it is."""

import re
import unicodedata
from enum import Enum, auto
from functools import cache

_ACKNOWLEDGEMENTS = {
    "ar": "نعم|أجل|ايوه|أيوه|طيب|تمام|حسنا|حسناً|صحيح|آه|شكرا|شكراً",
    "cs": "ano|jo|jasně|dobře|rozumím|díky",
    "da": "ja|jo|javel|fint|godt|tak",
    "de": "ja|jo|genau|gut|klar|alles klar|richtig|stimmt|verstehe|ach so|achso|danke",
    "en": "yes|yeah|yep|yup|right|all right|alright|sure|i see|got it|gotcha|good|great|cool|nice"
    "|fine|wow|true|exactly|of course|go on|makes sense|thanks|thank you",
    "es": "sí|si|ya|vale|claro|bueno|bien|muy bien|ajá|de acuerdo|entiendo|exacto|gracias",
    "fi": "joo|juu|kyllä|niin|aivan|selvä|okei|kiitos",
    "fr": "oui|ouais|d accord|bien|très bien|bien sûr|bon|je vois|voilà|entendu|euh|merci",
    "hi": "हाँ|हां|जी|अच्छा|ठीक|ठीक है|सही|हम्म|हूँ|ओके|धन्यवाद",
    "it": "sì|si|certo|già|bene|va bene|capisco|ho capito|esatto|d accordo|giusto|grazie",
    "ja": "はい|ええ|うん|ああ|へえ|そう|そうですね|そうですか|なるほど|わかりました|分かりました",
    "ko": "네|예|응|음|아|그래|그래요|맞아요|그렇군요|알겠습니다|감사합니다",
    "nb": "ja|jo|javel|akkurat|greit|skjønner|takk",
    "nl": "ja|jawel|oké|goed|precies|klopt|juist|prima|bedankt",
    "pl": "tak|no|dobrze|dobra|jasne|rozumiem|okej|dziękuję",
    "pt": "sim|é|tá|tá bom|certo|claro|pois|entendi|uhum|aham|isso|obrigado|obrigada",
    "ru": "да|ага|угу|так|хорошо|ладно|понятно|ясно|окей|спасибо",
    "sv": "ja|jo|jaha|javisst|precis|visst|okej|bra|tack",
    "tr": "evet|tamam|peki|anladım|tabii|hı|teşekkürler",
    "uk": "так|ага|угу|добре|гаразд|зрозуміло|ясно|дякую",
    "vi": "vâng|dạ|ừ|ừm|được|đúng rồi|cảm ơn",
    "zh": "嗯|哦|噢|啊|对|對|是|是的|好|好的|行|明白|明白了|知道了|谢谢|謝謝",
}
_IN_ANY_LANGUAGE = "h*m+|m+h+m+|u+h*m+|u+h|uh huh|uhhuh|mm hum|a+h+|aha|o+h+|ok|okay"
_WITHOUT_SPACES = ("ja", "zh")
_LONGEST_ACKNOWLEDGEMENT = 40
_REFUSALS = {"uh uh"}
# How recognisers write a noise. Whisper also makes "you" of one.
_DESCRIPTION = re.compile(r"\[[^][]*\]|\([^()]*\)|\*[^*]*\*|\uff08[^\uff08\uff09]*\uff09")
_NOISES = {"ahem", "cough", "coughs", "coughing", "you"}

# Words that seldom end a statement.
_LEADING_ON = {
    "de": "und oder aber weil dass wenn der dem eine einen einem meine meinen für äh ähm",
    "en": "and or but because if the a an my your our their to of for with from at um uh er",
    "es": "y o pero porque que el la los las un una mi de del con para por en a eh",
    "fr": "et ou mais que le la les un une mon ma mes de du des à au pour dans euh",
    "hi": "और या लेकिन क्योंकि कि अगर",
    "it": "e o ma che il lo la gli un una di del con per a in ehm",
    "nl": "en of maar omdat als de een mijn naar eh",
    "pl": "i lub albo ale bo że do na w z dla",
    "pt": "e ou mas porque que o a os as um uma de do da com para em",
    "ru": "и или но а если чтобы в на с для к",
}
_LEADING_ON_SUFFIXES = {
    "ja": ("えっと", "えーと", "あの", "そして", "それから", "を"),
    "ko": ("그리고", "그런데", "하지만"),
    "zh": ("然后", "因为", "但是", "还有", "或者", "而且"),
}
_TRAILING_OFF = ("...", "…", ",", "\uff0c", "、", "،", "-", "—")
_QUESTION_MARKS = ("?", "\uff1f", "؟", "\u037e")
_FULL_STOPS = (".", "!", "。", "\uff01", "।")
_CLOSERS = " \n\t\"'”\u2019»」)*_"
_SENTENCE_END = re.compile(r"[.!?؟।]\s|[。\uff01\uff1f\n]")


class Ending(Enum):
    FINISHED = auto()
    UNFINISHED = auto()
    UNCLEAR = auto()


def is_noise(text: str) -> bool:
    return set(_words(_DESCRIPTION.sub(" ", text).lower())) <= _NOISES


def is_acknowledgement(text: str, language: str) -> bool:
    """`language` is a tag's first part. It matters: "no" is one in Polish."""
    said = " ".join(_words(_DESCRIPTION.sub(" ", text).lower()))
    if len(said) > _LONGEST_ACKNOWLEDGEMENT or said in _REFUSALS:
        return False
    return bool(_acknowledgements(language).fullmatch(f"{said} "))


def ending_of(text: str, language: str) -> Ending:
    text = text.rstrip(_CLOSERS)
    if text.endswith(_QUESTION_MARKS):
        return Ending.FINISHED
    if not (words := _words(text)):
        return Ending.UNCLEAR
    # A capital after the first word is a name or a letter, as in "plan A".
    last = words[-1] if len(words) > 1 else words[-1].lower()
    if (
        text.endswith(_TRAILING_OFF)
        or last in _LEADING_ON.get(language, "").split()
        or last.endswith(_LEADING_ON_SUFFIXES.get(language, ()))
    ):
        return Ending.UNFINISHED
    return Ending.FINISHED if text.endswith(_FULL_STOPS) else Ending.UNCLEAR


def has_heard_closing_question(text: str, heard_length: int) -> bool:
    """Half of it is enough, since people answer a question as soon as they see where it goes."""
    text = text.rstrip(_CLOSERS)
    if not text.endswith(_QUESTION_MARKS):
        return False
    start = max((found.end() for found in _SENTENCE_END.finditer(text[:-1])), default=0)
    return heard_length >= (start + len(text)) / 2


def _words(text: str) -> list[str]:
    # Not `\w`, which leaves out the vowel signs of Indic scripts.
    text = unicodedata.normalize("NFC", text)
    return "".join(c if unicodedata.category(c)[0] in "LMN" else " " for c in text).split()


@cache
def _acknowledgements(language: str) -> re.Pattern[str]:
    own = _ACKNOWLEDGEMENTS.get("nb" if language == "no" else language, "ok")
    space = " ?" if language in _WITHOUT_SPACES else " "
    return re.compile(f"(?:(?:{_IN_ANY_LANGUAGE}) |(?:{own}){space})+")
