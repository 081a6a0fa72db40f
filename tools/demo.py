"""Starts a router and two backends, and speaks one sentence under two budgets."""

import math
import sys
from pathlib import Path

import voxroute
from tools.kokoro_voices import provide_voices
from voxroute.audio_file import AudioFile
from voxroute.cli.inspect import print_decision
from voxroute.cli.say import write_audio
from voxroute.cli.stack import DEFAULT_ENGINES, LocalStack, StackError

SENTENCE = "Your table for four is ready, so please make your way to the front of the restaurant."
_SAMPLE_RATE = 24_000


def budgets(client: voxroute.SyncClient) -> dict[str, int]:
    """One that only the faster backend fits, and one that both do, on this very machine."""
    candidates = client.route(SENTENCE, batch=True).candidates
    predictions = [c.first_audio_ms for c in candidates if c.first_audio_ms]
    if len(predictions) < len(DEFAULT_ENGINES):
        sys.exit("The demo needs both backends. Mend the error above, and run it again.")
    fastest, slowest = min(predictions), max(predictions)
    return {"tight": math.ceil(math.sqrt(fastest * slowest)), "generous": math.ceil(2 * slowest)}


def speak(client: voxroute.SyncClient, name: str, budget_ms: int) -> None:
    path = Path(f"demo-{name}.wav")
    # Into a file, so batch: the demo then also works where Kokoro is slower than real time.
    events = client.synthesize(SENTENCE, budget_ms=budget_ms, batch=True, sample_rate=_SAMPLE_RATE)
    with path.open("wb") as file:
        started, finished = write_audio(events, AudioFile(file, "wav", _SAMPLE_RATE))
    assert started is not None
    print(f"\nA {name} budget, {budget_ms} ms: {started.backend} speaks.")
    print_decision(started.decision)
    print(
        f"First audio after {finished.first_audio_ms:.0f} ms. "
        f"{finished.audio_seconds:.1f} s of speech are in {path}."
    )


def main() -> None:
    provide_voices()
    print("Starting Kokoro, Piper and a router. The first run downloads 420 MB.", flush=True)
    with LocalStack() as stack:
        router = stack.start(DEFAULT_ENGINES)
        with voxroute.connect_sync(router.address) as client:
            print(f'\n"{SENTENCE}"')
            for name, budget_ms in budgets(client).items():
                speak(client, name, budget_ms)


if __name__ == "__main__":
    try:
        main()
    except (StackError, voxroute.VoxrouteError) as error:
        sys.exit(f"The demo failed: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
