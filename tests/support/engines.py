"""Real engines, called without a server."""

import re
from contextlib import asynccontextmanager

import numpy as np

from voxroute.v1.speech_pb2 import PreparedSegment
from voxroute_backends.engine import EngineRequest, Resources
from voxroute_backends.host.host import Host
from voxroute_core.base.cpus import usable_cpus
from voxroute_core.base.voice_id import VoiceId
from voxroute_core.base.words import Word
from voxroute_core.settings.server import ServerSettings
from voxroute_core.telemetry.metrics import Metrics


def resources(cache_dir=None):
    return Resources(
        threads=usable_cpus(), cache_dir=cache_dir or ServerSettings.of().compute.cache_dir
    )


def words_of(text, **phonemes):
    """A `Word` for each written word, with the phonemes that are named after it."""
    found = re.finditer(r"\w+(?:'\w+)?", text)
    return [Word(*match.span(), phonemes.get(match[0], "")) for match in found]


def outputs_of(engine, text, voice, *, profile="", language="en-US", speed=1.0, **fields):
    request = EngineRequest(
        text=text,
        voice=VoiceId.parse(voice),
        language=language,
        speed=speed,
        cost_profile=profile,
        **fields,
    )
    return list(engine.synthesize(request))


def chunks_of(*arguments, **options):
    outputs = outputs_of(*arguments, **options)
    return [chunk for chunk in outputs if isinstance(chunk, np.ndarray) and len(chunk)]


def samples_of(*arguments, **options):
    return np.concatenate(chunks_of(*arguments, **options))


@asynccontextmanager
async def reloading(name, engine):
    """Gives a function that reloads with these settings, and then says a word in a voice."""
    settings = ServerSettings.of(allow_non_commercial=True)
    host = Host(name, engine, settings, Metrics())

    async def reload_and_say(voice, **changes):
        own = type(engine.settings)(**dict(engine.settings) | changes)
        await host.reload_voices(own, settings.voices)
        segment = PreparedSegment(text="Hello.", voice=f"{name}/{voice}", admitted=True)
        outputs = [output async for output in host.speak("", segment)]
        return np.concatenate([each.samples for each in outputs if hasattr(each, "samples")])

    try:
        await host.load()
        yield reload_and_say
    finally:
        host.stop()
