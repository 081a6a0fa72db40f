"""Runs the benchmarks named as arguments, or all. Exits with 1 if a target is missed."""

import sys

from tests.benchmarks import (
    capacity,
    converse,
    fidelity,
    host,
    http,
    listening,
    quality,
    reply,
    seams,
    sockets,
    speed,
    text,
)
from tests.benchmarks.runner import main

BENCHMARKS = {
    "capacity": capacity.run,
    "converse": converse.run,
    "fidelity": fidelity.run,
    "host": host.run,
    "http": http.run,
    "listening": listening.run,
    "quality": quality.run,
    "reply": reply.run,
    "seams": seams.run,
    "sockets": sockets.run,
    "speed": speed.run,
    "streams": capacity.streams_beside_the_release,
    "text": text.run,
}

if __name__ == "__main__":
    main(BENCHMARKS, sys.argv[1:])
