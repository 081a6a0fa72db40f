"""Conversations stay open from the last release to today, and back."""

import asyncio
from contextlib import AsyncExitStack
from functools import partial

import pytest

from tests.cluster.release import PATIENCE_SECONDS, new_release
from tests.cluster.speech import assert_all_words_timed, sentences, words_of
from tests.cluster.stand_in_voice import provide_voice
from voxroute import Audio, Finished, TurnFailed

pytestmark = [pytest.mark.cluster, pytest.mark.timeout(4 * PATIENCE_SECONDS)]

_SILENCE_SECONDS = 2


class Caller:
    def __init__(self, conversation):
        self._conversation, self._sentences = conversation, sentences()
        self.turns = 0

    async def take_turn(self):
        sentence, events = next(self._sentences), []
        self._conversation.say(sentence)
        async for event in self._conversation:
            assert not isinstance(event, TurnFailed), event
            events.append(event)
            if isinstance(event, Finished):
                break
        assert_all_words_timed(sentence, events)
        samples = sum(len(event.pcm) for event in events if isinstance(event, Audio)) // 2
        assert samples / self._conversation.sample_rate >= words_of(events)[-1].end_seconds > 0
        self.turns += 1


async def hold_through(step, talking, silent):
    """One caller takes turns all the while, and the other says nothing until it is over."""
    running, before = asyncio.create_task(asyncio.to_thread(step)), talking.turns
    try:
        while not running.done():
            await talking.take_turn()
            await asyncio.wait([running], timeout=_SILENCE_SECONDS)
    finally:
        await asyncio.wait([running])  # Helm would wait long for Pods of a deleted namespace.
    print(talking.turns - before, "turns during the rollout")
    for caller in talking, silent:
        await caller.take_turn()
    return await running


def tags(pods):
    return {pod["spec"]["containers"][0]["image"].rpartition(":")[2] for pod in pods.values()}


def pools_require_key(release):
    (pod,) = release.pods("backend").values()
    return any(
        v["name"] == "VOXROUTE_API_KEYS" for v in pod["spec"]["containers"][0].get("env", ())
    )


async def test_no_conversation_is_dropped_by_an_upgrade_or_a_rollback(
    cluster, released, today, tmp_path
):
    async with AsyncExitStack() as held:
        release = held.enter_context(new_release(cluster))
        voice = provide_voice(release, tmp_path)
        release.apply(released, voice)
        callers = []
        for _ in "talking", "silent":
            client = await held.enter_async_context(release.connect())
            conversation = client.converse(language="en")
            callers.append(Caller(await held.enter_async_context(conversation)))
            await callers[-1].take_turn()

        def state():
            return tags(release.pods()), pools_require_key(release)

        assert state() == ({"released"}, False)
        # As the changelog says: routers get the backend key first, and then pools require it.
        upgrade = partial(release.apply, today, voice, "--reuse-values")
        assert "ONE MORE STEP" in await hold_through(upgrade, *callers)
        assert state() == ({"today"}, False)
        assert "ONE MORE STEP" not in await hold_through(upgrade, *callers)
        assert state() == ({"today"}, True)

        await hold_through(partial(release.roll_back, 2), *callers)
        assert state() == ({"today"}, False)
        await hold_through(partial(release.roll_back, 1), *callers)
        assert state() == ({"released"}, False)
