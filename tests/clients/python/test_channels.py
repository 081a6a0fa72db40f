"""Reading a call's responses."""

import asyncio
import gc

from voxroute.channels import next_response


async def test_a_read_outlives_a_cancelled_caller_and_then_fails_quietly(caplog):
    gc.collect()  # What earlier tests left may log too.
    caplog.clear()
    has_begun, may_end, has_ended = asyncio.Event(), asyncio.Event(), asyncio.Event()

    async def responses():
        yield "first"
        has_begun.set()
        await may_end.wait()
        has_ended.set()
        raise ConnectionError

    reading = responses()
    assert await next_response(reading) == "first"
    caller = asyncio.create_task(next_response(reading))
    await has_begun.wait()
    caller.cancel()
    await asyncio.wait([caller])
    may_end.set()
    await asyncio.wait_for(has_ended.wait(), 30)
    del caller
    await asyncio.sleep(0)
    gc.collect()
    assert not caplog.records
