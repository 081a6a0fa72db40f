"""Today's chart and images, running as Pods."""

import asyncio
import json

import pytest

from tests.cluster.release import NAME, PATIENCE_SECONDS, new_release
from tests.cluster.speech import assert_all_words_timed, assert_heard, sentences, words_of
from voxroute import Audio, Finished, Rerouted, Started

pytestmark = [pytest.mark.cluster, pytest.mark.timeout(2 * PATIENCE_SECONDS)]


@pytest.fixture(scope="module")
def installed(cluster, today):
    with new_release(cluster) as release:
        release.apply(today, "--set=backends.piper.replicas=2")
        yield release


@pytest.fixture
def release(installed):
    installed.wait_for_rollout()
    yield installed
    print(installed.describe())


def statuses(release):
    return [pod["status"]["containerStatuses"][0] for pod in release.pods().values()]


def restarts(release):
    return sum(status["restartCount"] for status in statuses(release))


def backends_by_address(release):
    pods = release.pods("backend")
    return {f"{pod['status']['podIP']}:50051": name for name, pod in pods.items()}


async def wait_until_router_follows(client, addresses):
    """A new Pod may be hidden for as long as the cluster's DNS caches."""
    async with asyncio.timeout(120):
        while {b.address for b in await client.backends() if b.state == "ready"} != set(addresses):  # noqa: ASYNC110
            await asyncio.sleep(1)


def test_a_rendered_chart_makes_its_key_with_a_job(cluster, today):
    with new_release(cluster) as release:
        only_key = "--show-only=templates/backend-key.yaml"
        rendered = release.helm("template", *release.chart(today), only_key)
        release.kubectl("apply", "--filename=-", stdin=rendered)
        release.kubectl("wait", "job", "--all", "--for=condition=Complete", "--timeout=600s")

        key = release.kubectl("get", "secret", f"{NAME}-backend-key", "-o=jsonpath={.data.key}")
        assert len(key) == 64


def test_every_pod_becomes_ready_at_its_first_start(release):
    assert [status["ready"] for status in statuses(release)] == [True] * 4
    assert restarts(release) == 0


def test_helm_test_speaks(release):
    release.helm("test", NAME, f"--timeout={PATIENCE_SECONDS}s")
    report = json.loads(release.kubectl("logs", f"{NAME}-test"))

    assert report["voice"] == "piper/en_US-ljspeech-medium"
    assert report["audio_seconds"] > 0.5


async def test_a_router_finds_the_backends_through_their_service(release):
    settings = release.kubectl("get", "configmap", f"{NAME}-router", "--output=jsonpath={.data}")
    addresses = backends_by_address(release)

    assert f"{NAME}-piper.{release.namespace}.svc.cluster.local" in settings
    assert len(addresses) == 2
    async with release.connect() as client:
        await wait_until_router_follows(client, addresses)


async def test_an_upgrade_of_a_setting_that_reloads_takes_effect_in_the_same_pods(release, today):
    before = release.pods().keys()

    release.apply(today, "--reuse-values", "--set=router.settings.router.quality.piper=77")

    # The kubelet brings a ConfigMap's change within about a minute.
    async with release.connect() as client, asyncio.timeout(300):
        while [voice.quality for voice in await client.voices()] != [77]:  # noqa: ASYNC110
            await asyncio.sleep(1)
    assert release.pods().keys() == before
    assert restarts(release) == 0


@pytest.mark.parametrize("grace", ["--grace-period=-1", "--now"], ids=["drained", "killed"])
async def test_no_word_is_lost_when_a_backend_is_deleted_in_mid_speech(release, grace):
    pods, said, events = backends_by_address(release), [], []
    deletion, heard_more = None, asyncio.Event()

    async def text():
        """Stays a sentence ahead of the speech, and goes on until the Pod has gone."""
        for sentence in sentences():
            is_last, earlier = deletion and deletion.done(), len("".join(said).split())
            said.append(sentence)
            yield sentence
            if is_last:
                return
            while len(words_of(events)) <= earlier:
                heard_more.clear()
                await heard_more.wait()

    async with release.connect() as client:
        await wait_until_router_follows(client, pods)
        async for event in client.synthesize(text(), language="en", batch=True, paced=True):
            events.append(event)
            heard_more.set()
            if isinstance(event, Started):
                pod = pods[event.decision.chosen.address]
            elif isinstance(event, Audio) and not deletion:
                deleting = asyncio.to_thread(release.kubectl, "delete", "pod", pod, grace)
                deletion = asyncio.create_task(deleting)
    await deletion

    # There is none if the stream moved between two sentences.
    moves = [event for event in events if isinstance(event, Rerouted)]
    print(len(said), "sentences;", *moves)
    assert pod not in release.pods()
    assert not any(move.voice_changed for move in moves)
    assert isinstance(events[-1], Finished)
    assert_all_words_timed("".join(said), events)
    assert_heard(said, events)
