"""How a run's figures were made, to go with them wherever the report is sent."""

from voxroute.cli.bench import texts, truncation
from voxroute.cli.bench.conversation_load import GAP_FREE_SHARE, ON_TIME_SHARE
from voxroute.cli.bench.results import Report
from voxroute.cli.bench.turn import UNHEARD_GAP_MS


def method(report: Report) -> dict[str, str]:
    plan = report.plan
    return {
        "What is measured": (
            "One English voice at a time, on all the replicas that share its engine and hardware. "
            "Times are taken at the client, so they include the network, and any other traffic."
        ),
        "First audio": (
            "From the request to the arrival of the first audible sample, over up to "
            f"{plan.sentences} sentences of 80 to 100 characters, one at a time, after one call "
            "that is not counted. The p95 is by nearest rank: under 20 sentences it is the "
            "slowest. A sentence that is refused as live speech is timed as batch."
        ),
        "Word by word": (
            "From the first word to the arrival of the first audible sample, when a sentence of "
            f"{len(texts.WRITTEN_SENTENCE.split())} words with no comma is sent at "
            f"{texts.WORDS_PER_SECOND} words a second, as a language model writes. It is the "
            "median of up to five live calls."
        ),
        "Real-time factor (RTF)": (
            "Seconds from the request to the last audio, for each second of audio, at batch "
            "priority. Under 1 is faster than playback. Short texts give the median of three "
            "calls. The table has the figure for the longest text."
        ),
        "Conversations": (
            "Callers join one by one, each on a paced call with a budget of "
            f"{plan.max_first_audio_ms} ms. Each greets, and then says one to three sentences "
            f"after every silence of 2 to 10 s, until {plan.load_seconds} s after the last has "
            f"joined. A level passes if nothing is refused or fails, {GAP_FREE_SHARE:.0%} of turns "
            f"have no gap of {UNHEARD_GAP_MS} ms, and {ON_TIME_SHARE:.0%} start within the budget. "
            f"The first level aims for {plan.max_streams}. If one is refused on the way there, the "
            "next level has only those before it. Otherwise the limit is found by bisection."
        ),
        "Gap-free streams": (
            "Callers join at random over one sentence's time, and go on for "
            f"{plan.load_seconds} s. Each asks for a new sentence as its last one ends. A level "
            "passes if no call is refused or fails, a player with no buffer never waits "
            f"{UNHEARD_GAP_MS} ms, and the p95 first audio is within {plan.max_first_audio_ms} ms. "
            f"The callers double, up to {plan.max_streams}, and the limit is then found by "
            "bisection. Each level is tried once."
        ),
        "Phrase cache": (
            "Each stream stays open for more text until it is answered, so its first segment never "
            "comes from a router's cache. Length, load and turns use random sentences. Only if "
            "an engine needs a sentence cut in two can the second part be a hit."
        ),
        "WER": (
            f"Word errors over words, when Whisper ({report.whisper or 'not run'}) transcribes up "
            f"to {len(texts.SENTENCES)} of the timed sentences. Case and punctuation are ignored. "
            "Whisper's own mistakes count too."
        ),
        "DNSMOS and UTMOS": (
            "Predicted opinion scores from 1 to 5, as the mean over the same sentences. DNSMOS is "
            "the overall P.835 score. It was made to judge noise suppression, and it flatters a "
            "clean but flat voice, so listen before you choose."
        ),
        "Long text": (
            f"One sentence of {len(texts.LONG_SENTENCE)} characters, and the longest text if that "
            f"is over 300. It is truncated if {truncation.MIN_MISSING_WORDS} words in a row are "
            "missing from its transcript. Without Whisper, or with a WER over "
            f"{truncation.MAX_TRUSTED_WORD_ERROR_RATE:.0%}, it is truncated if its audio is under "
            f"{truncation.MIN_DURATION_RATIO:.0%} of what the voice's pace predicts, which misses "
            "smaller losses."
        ),
        "Samples": (
            "Separate takes, which the server encoded as MP3. The exact one is batch work, and the "
            "others are live unless that is refused. A wait for late audio is not recorded."
        ),
    }
