"""Ends failed calls with a status that says why."""

import asyncio
import logging
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from typing import Any, TypeAlias

import grpc

from voxroute.errors import DETAILS_KEY
from voxroute_core.base.errors import for_caller
from voxroute_core.telemetry.call_record import count_failure
from voxroute_core.telemetry.metrics import Metrics

Context: TypeAlias = "grpc.aio.ServicerContext[Any, Any]"

logger = logging.getLogger(__name__)


@asynccontextmanager
async def reported_errors(
    context: Context, metrics: Metrics, response_type: Callable[..., object] | None = None
) -> AsyncIterator[None]:
    """A streaming call first sends the error as the `failure` of its `response_type`."""
    try:
        yield
    except grpc.aio.AbortError:
        raise  # gRPC's own health and reflection services report theirs.
    except grpc.aio.InternalError:
        # What a write raises when the caller has just gone: there is nobody left to tell.
        logger.debug("a caller went away in mid-write")
    except Exception as cause:
        error = for_caller(cause)
        count_failure(error, metrics)
        # Set first, for the call's span: a caller may cancel as soon as it reads the failure.
        context.set_code(error.code)
        details = ((DETAILS_KEY, error.to_status().SerializeToString()),)
        context.set_trailing_metadata(details)
        if response_type:
            with suppress(grpc.aio.InternalError):
                await context.write(response_type(failure=error.to_failure()))
        try:
            await context.abort(error.code, error.message, details)
        except grpc.aio.InternalError:  # The caller left on reading the failure.
            raise asyncio.CancelledError from None
