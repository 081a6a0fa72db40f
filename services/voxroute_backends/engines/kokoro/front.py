"""Kokoro's encoder, which settles a sentence's timing and pitch: as published, or in 8 bits."""

import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal

import numpy as np

from voxroute_backends.engines.kokoro.stock import text_inputs
from voxroute_backends.engines.kokoro.voices import Blend
from voxroute_backends.toolkit.memory import release_free_memory
from voxroute_backends.toolkit.onnx.session import Session, Tensor

FrontPrecision = Literal["fp32", "int8"]
_IDLE_SECONDS = 60
# With ALBERT in 8 bits, the pitch or the durations of these stray too far.
_PRECISE_VOICES = {"af_nicole", "jf_nezumi"}


def needs_precise_timing(blend: Blend) -> bool:
    return any(voice.name in _PRECISE_VOICES for voice, _ in blend)


@dataclass(frozen=True, kw_only=True)
class Encoding:
    """A sentence whose timing and pitch are settled."""

    tokens: Sequence[int]
    style: Tensor
    durations: Tensor
    prosody: Tensor
    f0: Tensor


class Front:
    """The published encoder is held only while the exact path has callers."""

    def __init__(self, folder: Path, threads: int) -> None:
        self._folder, self._threads = folder, threads
        self._timing = Session(folder / "timing.onnx", threads)
        self._pitch = Session(folder / "pitch.onnx", threads)
        self._published: Session | None = None
        self._published_used_at, self._loading = 0.0, threading.Lock()

    def as_published(self, tokens: Sequence[int], style: Tensor, speed: float = 1.0) -> Encoding:
        with self._loading:
            self._published_used_at = time.monotonic()
            session = self._published = self._published or Session(
                self._folder / "encoder.onnx", self._threads, keep_memory=False
            )
        return Encoding(
            tokens=tokens, style=style, **session.run(**text_inputs(tokens, style, speed))
        )

    def in_int8(
        self,
        tokens: Sequence[int],
        style: Tensor,
        durations: Tensor | None = None,
        *,
        precise: bool = False,
    ) -> Encoding:
        """Given `durations` replace its own, so that its pitch can be compared frame by frame."""
        if self._published and time.monotonic() - self._published_used_at > _IDLE_SECONDS:
            self._published = None
            release_free_memory()
        session = self._precise_timing if precise else self._timing
        timing = session.run(input_ids=text_inputs(tokens, style)["input_ids"], style=style)
        if durations is None:
            durations = np.rint(timing["lengths"]).clip(min=1).astype(np.int64)
        pitch = self._pitch.run(states=timing["states"].repeat(durations, axis=0), style=style)
        return Encoding(tokens=tokens, style=style, durations=durations, **pitch)

    @cached_property
    def _precise_timing(self) -> Session:
        return Session(self._folder / "timing-precise.onnx", self._threads)
