"""The call that has a backend speak one segment."""

import itertools
from typing import Any

import grpc
import numpy as np

from voxroute import VoxrouteError
from voxroute.v1 import speech_pb2
from voxroute_core.audio.samples import RawAudio
from voxroute_core.base.words import RawWordTimes, WordTime


def one_request_synthesize(
    channel: grpc.aio.Channel,
) -> "grpc.aio.UnaryStreamMultiCallable[Any, Any]":
    """The same on the wire, but the request leaves in one operation instead of three."""
    return channel.unary_stream(
        "/voxroute.v1.SpeechService/Synthesize",
        speech_pb2.SynthesizeRequest.SerializeToString,
        speech_pb2.SynthesizeResponse.FromString,
    )


class ResponseReader:
    def __init__(self) -> None:
        self.is_taking_up_text = False
        """From `started` to the next message."""
        self._gain_db, self._sample_rate = 0.0, 0
        self._word_index = itertools.count()

    def output_of(self, response: speech_pb2.SynthesizeResponse) -> RawAudio | RawWordTimes | None:
        kind = response.WhichOneof("event")
        self.is_taking_up_text = kind == "started"
        if kind == "audio":
            samples = np.frombuffer(response.audio.data, "<f4")
            return RawAudio(samples, self._sample_rate, self._gain_db)
        if kind == "started":
            started = response.started
            self._gain_db, self._sample_rate = started.gain_db, started.format.sample_rate_hz
        elif kind == "failure":
            raise VoxrouteError.from_failure(response.failure)
        elif words := response.word_times.words:
            index = self._word_index
            times = [WordTime(next(index), w.start_seconds, w.end_seconds) for w in words]
            return RawWordTimes(times, words[0].estimated)
        return None
