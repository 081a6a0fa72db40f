"""Finds how many conversations a voice can hold at once, with their turns on time and gap-free."""

import asyncio
import random
import time
from collections.abc import Callable, Sequence
from dataclasses import replace

from voxroute.cli.bench.call import Caller, met_key_limit, was_refused
from voxroute.cli.bench.results import BackendResult, ConversationLevel, Outcome, Percentiles, Plan
from voxroute.cli.bench.sizing.router_cpu import cores_per_call, router_usage
from voxroute.cli.bench.turn import UNHEARD_GAP_MS, TimedTurn
from voxroute.cli.bench.turn_taking import TurnTaker, usual_script
from voxroute.requests import Options

GAP_FREE_SHARE, ON_TIME_SHARE = 0.99, 0.95
_MOST_JOINING_SECONDS = 30
# For the servers to release what the calls had reserved.
_SETTLE_SECONDS = 0.5


async def find_conversations(
    caller: Caller, plan: Plan, result: BackendResult, show: Callable[[str], None]
) -> None:
    """Starts at the most, since a refusal ends a level early and shows what to try next."""
    # No faster than a sentence is computed, or a burst of greetings would set the limit.
    factor = result.lengths[-1].real_time_factor if result.lengths else 1
    apart_seconds = factor * result.sentences[0].audio_seconds
    good, bad, count = 0, plan.max_streams + 1, plan.max_streams
    while good < bad - 1:
        show(f"up to {count} conversations")
        level = await hold_conversations(caller, count, plan, apart_seconds)
        result.conversation_load.append(level)
        result.conversation_load.sort(key=lambda level: level.conversations)
        if level.outcome == "failed":
            result.errors.append(f"load, {level.conversations} conversations: {level.error}")
            return
        if level.outcome == "gap_free":
            good = count
        else:
            bad = level.conversations
        count = bad - 1 if level.conversations < count else (good + bad) // 2
    result.conversations = good


async def hold_conversations(
    caller: Caller, count: int, plan: Plan, apart_seconds: float
) -> ConversationLevel:
    """Callers join one by one and stay. An error ends the level, at the size that it had then."""
    options = Options(voice=caller.voice, hardware=caller.hardware or None)
    taker = TurnTaker(caller.client, plan.max_first_audio_ms, options)
    apart_seconds = min(apart_seconds, _MOST_JOINING_SECONDS / count)
    before = await router_usage(caller.client) if plan.calls else None
    until = time.monotonic() + count * apart_seconds + plan.load_seconds
    joined, call_seconds, sizes_at_errors = 0, 0.0, []

    async def call(place: int) -> None:
        nonlocal joined, call_seconds
        await asyncio.sleep(place * apart_seconds)
        joined, began = joined + 1, time.monotonic()
        # The same silences in every run, so that runs can be compared.
        last = await taker.converse(usual_script(random.Random(place)), until)
        call_seconds += time.monotonic() - began
        if last.error:
            sizes_at_errors.append(place + 1 if last.was_refused else joined)
            for task in calls:
                task.cancel()

    async with asyncio.TaskGroup() as callers:
        calls = [callers.create_task(call(place)) for place in range(count)]
    level = level_of(min(sizes_at_errors, default=count), taker.turns)
    if before and not sizes_at_errors:
        after = await router_usage(caller.client)
        level = replace(level, router_cores=cores_per_call(before, after, call_seconds))
    await asyncio.sleep(_SETTLE_SECONDS)
    return level


def level_of(conversations: int, turns: Sequence[TimedTurn]) -> ConversationLevel:
    errors = [turn.error for turn in turns if turn.error]
    limited = [error for error in errors if met_key_limit(error)]
    refused = [error for error in errors if was_refused(error)]
    failed = [error for error in errors if error not in limited + refused]
    heard = [turn for turn in turns if turn.first_audio_ms is not None]
    first_audio_ms = [turn.first_audio_ms for turn in turns if turn.first_audio_ms is not None]
    with_gaps = sum(turn.longest_gap_ms >= UNHEARD_GAP_MS for turn in heard)
    late = sum(not turn.is_within_budget for turn in heard)
    outcome: Outcome = "gap_free"
    if failed:
        outcome = "failed"
    elif limited:
        outcome = "key_limit"
    elif refused:
        outcome = "refused"
    elif (len(heard) - with_gaps) / len(heard) < GAP_FREE_SHARE:
        outcome = "gaps"
    elif (len(heard) - late) / len(heard) < ON_TIME_SHARE:
        outcome = "late"
    return ConversationLevel(
        conversations=conversations,
        turns=len(heard),
        refused=len(limited) + len(refused),
        failed=len(failed),
        with_gaps=with_gaps,
        late=late,
        longest_gap_ms=round(max((turn.longest_gap_ms for turn in heard), default=0.0), 1),
        first_audio_ms=Percentiles.of(first_audio_ms) if heard else None,
        outcome=outcome,
        error=str(next(iter(failed + limited + refused), "")),
    )
