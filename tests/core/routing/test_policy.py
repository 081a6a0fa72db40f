from dataclasses import replace

import grpc
import pytest

from voxroute import Decision, VoxrouteError
from voxroute.v1 import backend_pb2, config_pb2, voice_pb2
from voxroute_core.base.voice_id import VoiceId
from voxroute_core.request.options import SpeechOptions
from voxroute_core.routing.catalog import Catalog
from voxroute_core.routing.policy import decide, step_down
from voxroute_core.routing.prediction import Work
from voxroute_core.routing.replica import Replica, Surveyed
from voxroute_core.routing.shortlist import PER_POOL, shortlist

CUDA = config_pb2.HARDWARE_CUDA
DOWN, LOADING = backend_pb2.BACKEND_STATE_DOWN, backend_pb2.BACKEND_STATE_LOADING


def replica(
    engine,
    quality,
    first_audio_ms,
    *,
    address=None,
    languages=("en-US",),
    gender=voice_pb2.GENDER_UNSPECIFIED,
    factor=0.2,
    busy=0.0,
    hardware=config_pb2.HARDWARE_CPU,
    state=backend_pb2.BACKEND_STATE_READY,
    released=False,
):
    """Its voices are named by language. Off their fast path they take ten times as long."""
    voices = [
        voice_pb2.Voice(
            id=f"{engine}/{tag}",
            languages=[tag],
            quality=quality,
            gender=gender,
            speakers=["ann"],
            blendable=engine == "fine",
            cost_profile="slow",
            fast_path=voice_pb2.FastPath(cost_profile="fast", min_speed=0.75, max_speed=1.5),
        )
        for tag in languages
    ]
    capabilities = backend_pb2.Capabilities(
        engine=engine,
        hardware=hardware,
        voices=voices,
        max_segment_length=200,
        takes_exact=not released,
    )
    costs = {
        name: backend_pb2.Cost(first_audio_base_ms=first_audio_ms * scale, real_time_factor=factor)
        for name, scale in (("fast", 1), ("slow", 10))
    }
    streams = [backend_pb2.StreamLoad(utilization=busy, longest_step_ms=100)] if busy else []
    return Replica(address or engine, state, Catalog(capabilities), costs, streams)


FINE = replica("fine", 80, 500, languages=("en-US", "en-GB", "fr"))
QUICK = replica("quick", 40, 100)


def result(replicas, voice=None, work=None, **options):
    if voice is None:
        options.setdefault("language", "en")
    options = SpeechOptions(voice=voice and VoiceId.parse(voice), **options)
    return decide(options, work or Work(), list(map(Surveyed, replicas)))


def decision(replicas, **options):
    return Decision.from_proto(result(replicas, **options).decision)


CASES = {
    "no budget takes the best": ([QUICK, FINE], {}, "fine/en-US", "outranked"),
    "a generous budget too": ([QUICK, FINE], {"budget_ms": 500}, "fine/en-US", "outranked"),
    "a tight one steps down": ([QUICK, FINE], {"budget_ms": 499}, "quick/en-US", "over_budget"),
    "language filters": ([QUICK, FINE], {"language": "fr-CA"}, "fine/fr", "no_language"),
    "engine filters": ([QUICK, FINE], {"engines": {"quick"}}, "quick/en-US", "wrong_engine"),
    "hardware filters": (
        [replica("quick", 40, 100, hardware=CUDA), FINE],
        {"hardware": {CUDA}},
        "quick/en-US",
        "wrong_hardware",
    ),
    "a named voice is kept when late": (
        [QUICK, FINE],
        {"voice": "fine/en-GB@ann", "budget_ms": 200},
        "fine/en-GB@ann",
        "no_voice",
    ),
    "the accent outranks quality": (
        [replica("quick", 40, 100, languages=["en-GB"]), replica("fine", 80, 500)],
        {"language": "en-GB"},
        "quick/en-GB",
        "outranked",
    ),
    "a backend that is down is left out": (
        [QUICK, replica("fine", 80, 500, state=DOWN)],
        {},
        "quick/en-US",
        "not_ready",
    ),
    "one that cannot keep up is left out": (
        [QUICK, replica("fine", 80, 500, factor=1.2)],
        {},
        "quick/en-US",
        "too_slow",
    ),
    "but not for batch": (
        [QUICK, replica("fine", 80, 500, factor=1.2)],
        {"batch": True},
        "fine/en-US",
        "outranked",
    ),
    "nor is one that is full": (
        [QUICK, replica("fine", 80, 500, busy=0.8)],
        {},
        "quick/en-US",
        "too_slow",
    ),
    "its queue counts against the budget": (
        [QUICK, replica("fine", 80, 500, busy=0.2)],
        {"budget_ms": 600},
        "quick/en-US",
        "over_budget",
    ),
    "a speed off the fast path costs more": (
        [QUICK, FINE],
        {"budget_ms": 1000, "speed": 2.0},
        "quick/en-US",
        "over_budget",
    ),
}


@pytest.mark.parametrize(("replicas", "options", "voice", "loser"), CASES.values(), ids=CASES)
def test_choice(replicas, options, voice, loser):
    decided = decision(replicas, **options)
    assert decided.chosen.voice == voice
    assert sorted(c.verdict for c in decided.candidates) == sorted(["chosen", loser])
    assert all(candidate.reason for candidate in decided.candidates)


def test_among_equals_the_replica_with_most_headroom_wins():
    replicas = [
        replica("fine", 80, 500, address="a", busy=0.3),
        replica("fine", 80, 500, address="b"),
    ]
    assert decision(replicas).chosen.address == "b"


@pytest.mark.parametrize(
    ("blend", "first_audio_ms"),
    [
        ("en-US+en-GB", 500),  # A spread of 25 / 4.
        ("en-US+fr", 5000),  # 100 / 4
        ("en-US:9+fr", 500),  # 100 * 0.09
        ("en-US+en-GB+fr", 5000),  # 150 / 9
        ("en-US:99+de", 5000),
        ("de+de", 5000),
    ],
)
def test_a_blend_takes_the_fast_path_if_its_voices_are_placed_near_enough(blend, first_audio_ms):
    fine = replica("fine", 80, 500, languages=("en-US", "en-GB", "fr", "de"))
    # The last has no position, like every voice of a released backend.
    for place, voice in enumerate(fine.catalog.capabilities.voices[:3]):
        position = [3 * place, 4 * place]
        voice.fast_path.blend_position, voice.fast_path.max_blend_spread = bytes(position), 10
    assert decision([fine], voice=f"fine/{blend}").chosen.first_audio_ms == first_audio_ms


@pytest.mark.parametrize("voice", [None, "fine/en-US"])
def test_exact_speech_is_predicted_off_the_fast_path_and_kept_from_a_released_backend(voice):
    released = replica("fine", 80, 10, address="released", released=True)
    usual = decision([released, FINE], voice=voice).chosen
    assert (usual.address, usual.exact) == ("released", False)
    exact = decision([released, FINE], voice=voice, exact=True).chosen
    assert (exact.address, exact.exact, exact.first_audio_ms) == ("fine", True, 5000)
    with pytest.raises(VoxrouteError, match="cannot be asked for exact speech") as raised:
        result([released], voice=voice, exact=True)
    assert raised.value.field == "config.exact"


def test_when_nothing_fits_the_fastest_speaks_and_is_flagged():
    decided = decision([FINE, QUICK], budget_ms=50)
    assert (decided.chosen.backend, decided.over_budget) == ("quick", True)


def test_strict_mode_refuses_with_the_best_achievable_figure():
    refusal = result([FINE, QUICK], budget_ms=50, strict=True).outcome
    assert refusal.code is grpc.StatusCode.RESOURCE_EXHAUSTED
    assert refusal.metadata == {"best_first_audio_ms": "100"}


def test_falling_behind_playback_is_refused_even_without_strict():
    refusal = result([replica("fine", 80, 500, factor=1.2)]).outcome
    assert (refusal.code, refusal.reason) == (grpc.StatusCode.RESOURCE_EXHAUSTED, "NO_CAPACITY")


@pytest.mark.parametrize(
    ("options", "code", "field", "message"),
    [
        ({"language": "de"}, "INVALID_ARGUMENT", "config.language", "supported: en-GB, en-US, fr"),
        ({"voice": "fine/nobody"}, "NOT_FOUND", "config.voice", "fine/nobody"),
        ({"voice": "fine/fr+nobody"}, "NOT_FOUND", "config.voice", "fine/nobody"),
        ({"voice": "fine/fr@bob"}, "NOT_FOUND", "config.voice", "no speaker 'bob'"),
        ({"voice": "quick/en-US+en-US"}, "NOT_FOUND", "config.voice", "cannot blend"),
        ({"voice": "other/fr"}, "NOT_FOUND", "config.voice", "available: fine, quick"),
        (
            {"voice": "fine/fr", "language": "en"},
            "INVALID_ARGUMENT",
            "config.language",
            "speaks fr",
        ),
        ({"engines": {"other"}}, "NOT_FOUND", "config.routing.engines", "running: fine, quick"),
        ({"hardware": {CUDA}}, "NOT_FOUND", "config.routing.hardware", "available: cpu"),
    ],
)
def test_impossible_requests_name_their_cause(options, code, field, message):
    with pytest.raises(VoxrouteError, match=message) as raised:
        result([FINE, QUICK], **options)
    assert (raised.value.code.name, raised.value.field) == (code, field)


@pytest.mark.parametrize("state", [DOWN, LOADING])
def test_a_language_whose_backend_is_away_is_unavailable_not_unsupported(state):
    with pytest.raises(VoxrouteError, match="UNAVAILABLE"):
        result([QUICK, replica("fine", 80, 500, languages=["fr"], state=state)], language="fr")


def test_a_short_opening_decides_only_when_it_is_all_there_is():
    assert Work.opening_with("Hi!", SpeechOptions(), more_may_follow=False) == Work(3, 3)
    assert Work.opening_with("Hi!", SpeechOptions(), more_may_follow=True) == Work(3, 80)


@pytest.mark.parametrize("text", ["Hi!", "word " * 40])
def test_length_does_not_decide_for_a_steady_caller(text):
    work = Work.opening_with(text, SpeechOptions(steady=True), more_may_follow=False)
    assert work.deciding_length == 80


def by_length(ms_per_unit):
    scaling = replica("fine", 80, 0)
    scaling.costs["fast"].first_audio_ms_per_unit = ms_per_unit
    return scaling


def test_a_greeting_does_not_choose_a_conversations_voice():
    greeting = Work(6, 6, takes_turns=True)
    decided = decision([by_length(5), QUICK], budget_ms=300, work=greeting)
    assert decided.chosen.backend == "quick"


def test_a_long_opening_is_cut_rather_than_given_to_a_worse_voice():
    chosen = result([by_length(3), QUICK], budget_ms=400, work=Work(190, 190)).outcome
    assert (chosen.offer.voice, chosen.opening_limit, chosen.first_audio_ms) == (
        "fine/en-US",
        100,
        300,
    )


def queued(behind_ms):
    busy = replica("quick", 40, 100, factor=0.01, busy=0.01)
    busy.streams[0].pending_ms = behind_ms
    return busy


@pytest.mark.parametrize(
    ("behind_ms", "options", "is_served"),
    [
        (200, {"budget_ms": 300}, True),
        (200, {"budget_ms": 300, "work": Work(takes_turns=True)}, False),
        (600, {"budget_ms": 300}, False),
        (600, {}, True),
        (6000, {}, False),
        (5000, {"budget_ms": 300, "admitted": True}, True),
        (5000, {"batch": True}, True),
    ],
)
def test_lateness_that_load_causes_has_a_bound(behind_ms, options, is_served):
    outcome = result([queued(behind_ms)], **options).outcome
    assert isinstance(outcome, VoxrouteError) != is_served
    assert is_served or (outcome.reason, *outcome.metadata) == ("NO_CAPACITY", "retry_after_ms")


def test_a_strict_refusal_says_when_to_retry_if_load_is_the_cause():
    refusal = result([queued(600)], budget_ms=300, strict=True).outcome
    assert (refusal.reason, "retry_after_ms" in refusal.metadata) == ("OVER_BUDGET", True)


def test_a_conversation_steps_to_the_closest_faster_voice_and_never_up():
    options = SpeechOptions(language="en", budget_ms=400, admitted=True)
    fleet = list(map(Surveyed, [FINE, replica("middling", 60, 250), QUICK]))

    def after(voice):
        held = result([each.replica for each in fleet], voice, admitted=True).outcome
        return (down := step_down(held, options, Work(), fleet)) and down.outcome.offer.voice

    assert (after("fine/en-US"), after("quick/en-US")) == ("middling/en-US", None)


def test_a_large_pool_is_cut_to_its_least_loaded_and_hides_no_other():
    crowd = [replica("quick", 40, 50, address=f"busy{n}", busy=0.3) for n in range(100)]
    slow = [replica("quick", 40, 50, address=f"slow{n}", factor=2) for n in range(20)]
    idle, reserved = (replica("quick", 40, 50, address=name) for name in ("idle", "booked"))
    rare = replica("fine", 80, 400, busy=0.5)
    listed = shortlist([*crowd, *slow, reserved, idle, rare], {"booked": 3})
    names = {r.address for r in listed}
    assert len(listed) == PER_POOL + 1
    assert {name for name in names if not name.startswith("busy")} == {"idle", "fine"}


@pytest.mark.parametrize(("factor", "saturation"), [(0.11, 1 / 8), (0.4, 0.5), (0.5, 1), (1.2, 1)])
def test_a_replica_is_saturated_exactly_when_it_would_refuse_one_more(factor, saturation):
    occupied = replica("fine", 80, 500, factor=factor, busy=factor)
    assert Surveyed(occupied).saturation == pytest.approx(saturation)
    assert isinstance(result([occupied]).outcome, VoxrouteError) == (saturation == 1)
    assert Surveyed(replica("fine", 80, 500, factor=factor)).saturation == 0


def test_an_alias_keeps_its_gender_unless_that_would_refuse_the_request():
    male = replica("fine", 80, 500, gender=voice_pb2.GENDER_MALE)
    too_slow = replica("fine", 80, 500, gender=voice_pb2.GENDER_MALE, factor=2)
    female = replica("quick", 40, 100, gender=voice_pb2.GENDER_FEMALE)
    asked = {"budget_ms": 300, "preferred_gender": voice_pb2.GENDER_MALE}
    assert decision([male, female], **asked).chosen.voice == "quick/en-US"
    asked["gender_before_budget"] = True
    late = decision([male, female], **asked)
    assert (late.chosen.voice, late.over_budget) == ("fine/en-US", True)
    assert decision([male, female], strict=True, **asked).chosen.voice == "quick/en-US"
    assert decision([too_slow, female], **asked).chosen.voice == "quick/en-US"


@pytest.mark.parametrize("busy", [0, 0.2])
def test_what_was_learnt_of_near_replicas_does_not_shorten_a_round_trip(busy):
    near = replica("fine", 80, 100, busy=busy)
    both = [Surveyed(r, calibration=(0.5, 0.5)) for r in (near, replace(near, round_trip_ms=100))]
    first, second = decide(SpeechOptions(language="en"), Work(), both).decision.candidates
    assert second.prediction.first_audio_ms - first.prediction.first_audio_ms == pytest.approx(200)


def test_a_missed_report_decides_between_replicas_but_not_between_voices():
    overdue = Surveyed(replica("fine", 80, 100, address="overdue"), is_overdue=True)
    for other, chosen in (FINE, "fine"), (QUICK, "overdue"):
        decided = decide(SpeechOptions(language="en"), Work(), [overdue, Surveyed(other)])
        assert decided.decision.chosen.address == chosen
