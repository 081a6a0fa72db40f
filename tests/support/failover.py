"""A call that loses its backend in mid-speech."""

import voxroute
from tests.support.fakes import ToneEngine
from tests.support.proxy import Proxy


class Replicas:
    """Two of the tone engine, each behind a proxy."""

    @classmethod
    async def start(cls, servers):
        replicas = cls()
        replicas.backends, replicas.proxies = [], {}
        for engine in (ToneEngine(), ToneEngine()):
            replicas.backends.append(await servers.backend("tone", engine))
            replicas.proxies[engine] = await Proxy.to(replicas.backends[-1].address)
        return replicas

    async def fail_during(self, events):
        """Gives the call's last event, and the address of the replica that took over."""
        for engine in self.proxies:
            engine.forget()
            engine.hold()
            engine.permits.release()
        spare = None
        async for event in events:
            if isinstance(event, voxroute.Audio) and not spare:
                speaking, spare = sorted(self.proxies, key=lambda engine: not engine.requests)
                self.proxies[speaking].cut()
                spare.let_go()
        return event, self.proxies[spare].address
