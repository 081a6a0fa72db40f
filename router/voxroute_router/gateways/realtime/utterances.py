"""The caller's speech, as the events of the input audio buffer."""

import asyncio
from dataclasses import dataclass

from voxroute import VoxrouteError
from voxroute.v1.conversation_pb2 import HistoryEntry, SpeechEnded, SpeechStarted, Transcript
from voxroute_router.gateways.realtime.fields import new_id
from voxroute_router.gateways.realtime.items import Item, Items
from voxroute_router.gateways.realtime.outbox import Outbox, error_fields
from voxroute_router.gateways.realtime.session_config import AudioInput


@dataclass
class _Utterance:
    item: Item
    is_held: bool
    start_seconds: float | None
    """None if the server's detection did not find it."""
    end_seconds: float | None = None
    wants_response: bool = True


class Utterances:
    """Clients stop playing at `speech_started`, so speech over a turn is held until it counts."""

    def __init__(self, items: Items, outbox: Outbox, config: AudioInput) -> None:
        self.config = config
        self._items = items
        self._outbox = outbox
        self._open: dict[str, _Utterance] = {}
        """Those with no transcript yet, oldest first."""
        self._one_settled = asyncio.Event()

    @property
    def are_settled(self) -> bool:
        return not self._open

    @property
    def are_being_transcribed(self) -> bool:
        return any(utterance.end_seconds is not None for utterance in self._open.values())

    async def committed_are_transcribed(self) -> None:
        while any(u.end_seconds is not None and not u.is_held for u in self._open.values()):
            self._one_settled.clear()
            await self._one_settled.wait()

    def start(self, event: SpeechStarted) -> None:
        if self.config.turn_detection:
            item = _item(event.utterance_id)
            utterance = _Utterance(item, event.overlaps_turn, event.at_seconds)
            self._open[event.utterance_id] = utterance
            if not utterance.is_held:
                self._announce_start(utterance)

    def end(self, event: SpeechEnded, *, is_commit: bool) -> None:
        unseen = _Utterance(_item(event.utterance_id), is_held=False, start_seconds=None)
        utterance = self._open.setdefault(event.utterance_id, unseen)
        utterance.end_seconds = event.at_seconds
        utterance.wants_response = not is_commit
        if not utterance.is_held:
            self._announce_end(utterance)
        elif is_commit:
            self._release(utterance)

    def release_interrupting(self) -> None:
        """Speech interrupts a turn by its length while it lasts, or else by its transcript."""
        waiting = list(self._open.values())
        if waiting:
            self._release(waiting[-1] if waiting[-1].end_seconds is None else waiting[0])

    def note_response(self) -> None:
        """A response waits for the utterances that have ended, and so answers them."""
        for utterance in self._open.values():
            utterance.wants_response &= utterance.end_seconds is None

    def transcribe(self, event: Transcript) -> bool:
        """Whether it calls for a response."""
        utterance = self._settle(event.utterance_id)
        if utterance is None or (utterance.is_held and event.is_ignored):
            return False
        self._release(utterance)
        utterance.item.entry.text = event.text
        if self.config.transcription:
            self._outbox.put(
                "conversation.item.input_audio_transcription.completed",
                item_id=utterance.item.id,
                content_index=0,
                transcript=event.text,
                usage={"type": "duration", "seconds": event.end_seconds - event.start_seconds},
            )
        self._items.finish(utterance.item)
        return utterance.wants_response and bool(event.text) and not event.is_ignored

    def fail_oldest(self, error: VoxrouteError) -> None:
        """Utterances are transcribed in order."""
        utterance = self._settle(next(iter(self._open), ""))
        if utterance is None or utterance.is_held or not self.config.transcription:
            self._outbox.put_error(error)
        else:
            self._outbox.put(
                "conversation.item.input_audio_transcription.failed",
                item_id=utterance.item.id,
                content_index=0,
                error=error_fields(error),
            )
        if utterance and not utterance.is_held:
            self._items.finish(utterance.item, "incomplete")

    def drop_unended(self) -> None:
        self._open = {k: u for k, u in self._open.items() if u.end_seconds is not None}

    def _settle(self, utterance_id: str) -> _Utterance | None:
        self._one_settled.set()
        return self._open.pop(utterance_id, None)

    def _release(self, utterance: _Utterance) -> None:
        if utterance.is_held:
            utterance.is_held = False
            self._announce_start(utterance)
            if utterance.end_seconds is not None:
                self._announce_end(utterance)

    def _announce_start(self, utterance: _Utterance) -> None:
        self._outbox.put(
            "input_audio_buffer.speech_started",
            item_id=utterance.item.id,
            audio_start_ms=_milliseconds(utterance.start_seconds),
        )

    def _announce_end(self, utterance: _Utterance) -> None:
        put, item = self._outbox.put, utterance.item
        if utterance.start_seconds is not None:
            end_ms = _milliseconds(utterance.end_seconds)
            put("input_audio_buffer.speech_stopped", item_id=item.id, audio_end_ms=end_ms)
        put("input_audio_buffer.committed", item_id=item.id, previous_item_id=self._items.last_id)
        self._items.add(item)


def _item(utterance_id: str) -> Item:
    entry = HistoryEntry(id=utterance_id, from_caller=True)
    return Item(new_id("item"), entry, is_audio=True, status="in_progress")


def _milliseconds(seconds: float | None) -> int:
    return round((seconds or 0) * 1000)
