"""Ends failed calls with a status that says why."""

import logging
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from typing import Any, TypeAlias

import grpc

from voxroute.errors import DETAILS_KEY
from voxroute_core.errors import for_caller
from voxroute_core.metrics import Metrics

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
        metrics.errors.labels(error.code.name).inc()
        if response_type:
            with suppress(grpc.aio.InternalError):
                await context.write(response_type(failure=error.to_failure()))
        details = ((DETAILS_KEY, error.to_status().SerializeToString()),)
        with suppress(grpc.aio.InternalError):  # Raised only if the call has ended already.
            await context.abort(error.code, error.message, details)
