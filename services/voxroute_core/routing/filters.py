"""Drops the backends that cannot serve a request, and names the cause when none is left."""

from collections.abc import Iterable, Sequence

import grpc

from voxroute import VoxrouteError
from voxroute.enums import GENDER, HARDWARE, STATE
from voxroute.v1 import backend_pb2, decision_pb2
from voxroute_core.base.errors import field_error, quoted
from voxroute_core.request.options import SpeechOptions
from voxroute_core.routing.catalog import Catalog, ExactMismatch, GenderMismatch, Mismatch, Offer
from voxroute_core.routing.replica import Replica

_NOT_FOUND = grpc.StatusCode.NOT_FOUND
# A status travels in headers, which hold only a few kilobytes, and MMS has a thousand languages.
_MAX_LISTED = 60


def offers_of(
    replica: Replica, options: SpeechOptions, last_resort: bool
) -> list[Offer] | Mismatch:
    draining = options.admitted and replica.state == backend_pb2.BACKEND_STATE_DRAINING
    will_do = last_resort and (draining or replica.state == backend_pb2.BACKEND_STATE_EJECTED)
    if not (replica.ready or will_do):
        return Mismatch(decision_pb2.VERDICT_NOT_READY, f"is {STATE.name(replica.state)}")
    return _match(replica.catalog, options)


def placement(catalog: Catalog, options: SpeechOptions) -> Mismatch | None:
    """What the request has against this engine or its hardware, if anything."""
    if options.engines and catalog.engine not in options.engines:
        return Mismatch(decision_pb2.VERDICT_WRONG_ENGINE, "is not an allowed engine")
    hardware = catalog.capabilities.hardware
    if options.hardware and hardware not in options.hardware:
        return Mismatch(decision_pb2.VERDICT_WRONG_HARDWARE, f"runs on {HARDWARE.name(hardware)}")
    return None


def _match(catalog: Catalog, options: SpeechOptions) -> list[Offer] | Mismatch:
    if mismatch := placement(catalog, options):
        return mismatch
    if options.voice:
        offer = catalog.named_offer(options.voice, options)
        return offer if isinstance(offer, Mismatch) else [offer]
    return catalog.preferred_offers(options) or catalog.best_offers(options)


def no_offer_error(options: SpeechOptions, replicas: Sequence[Replica]) -> VoxrouteError:
    """The error for a request that every replica was filtered out of."""
    awaited = [replica for replica in replicas if _may_serve_later(replica, options)]
    if awaited or not any(replica.ready for replica in replicas):
        states = _listed(f"{r.address} is {STATE.name(r.state)}" for r in (awaited or replicas)[:8])
        message = f"no backend that could serve this request is ready: {states}"
        return VoxrouteError(grpc.StatusCode.UNAVAILABLE, message, "NO_BACKEND_READY")

    catalogs = [replica.catalog for replica in replicas if replica.catalog.capabilities.voices]
    error = _blame_a_filter(options, catalogs)
    if unheard := [replica.address for replica in replicas if not replica.catalog.engine]:
        error.message += f" (not counting {_listed(unheard[:8])}, which never answered)"
    return error


def _blame_a_filter(options: SpeechOptions, catalogs: Sequence[Catalog]) -> VoxrouteError:
    """Each filter is blamed only for what the ones before it let through."""
    allowed = [c for c in catalogs if not options.engines or c.engine in options.engines]
    if not allowed:
        problem = (
            f"no backend runs {quoted(_listed(options.engines))}; "
            f"running: {_listed(catalog.engine for catalog in catalogs)}"
        )
        return field_error("config.routing.engines", problem, code=_NOT_FOUND, reason="NO_ENGINE")
    placed = [
        c for c in allowed if not options.hardware or c.capabilities.hardware in options.hardware
    ]
    if not placed:
        problem = (
            f"no backend runs on {_listed(map(HARDWARE.name, options.hardware))}; "
            f"available: {_listed(HARDWARE.name(c.capabilities.hardware) for c in allowed)}"
        )
        return field_error(
            "config.routing.hardware", problem, code=_NOT_FOUND, reason="NO_HARDWARE"
        )
    if options.voice:
        return _voice_error(options, placed)
    outcomes = [(catalog.engine, _match(catalog, options)) for catalog in placed]
    mismatches = [(engine, found) for engine, found in outcomes if isinstance(found, Mismatch)]
    if any(isinstance(mismatch, GenderMismatch) for _, mismatch in mismatches):
        problem = (
            f"no allowed voice for {options.language or options.default_language} is known to be "
            f"{GENDER.name(options.gender)}; `voxroute voices` lists the voices"
        )
        return field_error("config.gender", problem, code=_NOT_FOUND, reason="UNKNOWN_VOICE")
    for engine, mismatch in mismatches:  # These would have spoken, but for one thing.
        if isinstance(mismatch, ExactMismatch) or mismatch.verdict in (
            decision_pb2.VERDICT_NO_TRANSCRIPT,
            decision_pb2.VERDICT_NON_COMMERCIAL,
        ):
            return mismatch_error(engine, mismatch, "config")
    supported = _listed(tag for catalog in placed for tag in catalog.languages(options))
    if not supported:
        field = options.custom_voice.kind if options.custom_voice else "voice"
        problem = _listed(f"{engine} {mismatch.reason}" for engine, mismatch in mismatches)
        return field_error(f"config.{field}", problem, code=_NOT_FOUND, reason="WRONG_VOICE_KIND")
    return field_error(
        "config.language",
        f"no backend speaks {options.language or options.default_language}; supported: {supported}",
        reason="UNSUPPORTED_LANGUAGE",
        metadata={"supported_languages": supported},
    )


def mismatch_error(engine: str, mismatch: Mismatch, parent: str) -> VoxrouteError:
    """The error for a voice that the engine lacks, or that does not suit the request."""
    if isinstance(mismatch, GenderMismatch):
        return field_error(f"{parent}.gender", mismatch.reason)
    if isinstance(mismatch, ExactMismatch):
        return field_error(f"{parent}.exact", f"the {engine} backend {mismatch.reason}")
    match mismatch.verdict:
        case decision_pb2.VERDICT_NO_LANGUAGE:
            return field_error(f"{parent}.language", mismatch.reason, reason="UNSUPPORTED_LANGUAGE")
        case decision_pb2.VERDICT_WRONG_KIND:
            return field_error(f"{parent}.voice", mismatch.reason, reason="WRONG_VOICE_KIND")
        case decision_pb2.VERDICT_NO_TRANSCRIPT:
            return field_error(f"{parent}.clone.transcript", mismatch.reason)
        case decision_pb2.VERDICT_NON_COMMERCIAL:
            code = grpc.StatusCode.PERMISSION_DENIED
            return field_error(
                f"{parent}.voice", mismatch.reason, code=code, reason="NON_COMMERCIAL"
            )
    problem = f"{engine} {mismatch.reason}; `voxroute voices` lists the voices"
    return field_error(f"{parent}.voice", problem, code=_NOT_FOUND, reason="UNKNOWN_VOICE")


def _voice_error(options: SpeechOptions, catalogs: Sequence[Catalog]) -> VoxrouteError:
    assert options.voice is not None
    engine = options.voice.engine
    outcomes = [_match(catalog, options) for catalog in catalogs if catalog.engine == engine]
    if mismatches := [outcome for outcome in outcomes if isinstance(outcome, Mismatch)]:
        return mismatch_error(engine, max(mismatches, key=lambda m: m.verdict), "config")
    problem = (
        f"no allowed backend runs the engine of {quoted(options.voice.text)}; "
        f"available: {_listed(catalog.engine for catalog in catalogs)}"
    )
    return field_error("config.voice", problem, code=_NOT_FOUND, reason="UNKNOWN_VOICE")


def _may_serve_later(replica: Replica, options: SpeechOptions) -> bool:
    if replica.ready:
        return False
    if replica.state == backend_pb2.BACKEND_STATE_LOADING:  # Only its engine is known yet.
        engines = {options.voice.engine} if options.voice else options.engines
        return not engines or replica.catalog.engine in engines
    return not isinstance(_match(replica.catalog, options), Mismatch)


def _listed(names: Iterable[str]) -> str:
    distinct = sorted(set(names))
    more = len(distinct) - _MAX_LISTED
    return ", ".join(distinct[:_MAX_LISTED]) + (f" and {more} more" if more > 0 else "")
