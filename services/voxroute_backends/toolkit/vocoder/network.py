"""A vocoder that is ready to run, and its run through one sentence."""

import math
import time
from collections.abc import Callable, Generator, Iterator, Mapping
from itertools import pairwise
from typing import TypeVar

import numpy as np

from voxroute_backends.toolkit.memory import reuse_freed_memory
from voxroute_backends.toolkit.onnx.graph import Graph, UnsupportedGraphError, element_types
from voxroute_backends.toolkit.onnx.session import Session, Tensor
from voxroute_backends.toolkit.pauses import Pausing, without_pauses
from voxroute_backends.toolkit.vocoder.activation import Conditions, Moments
from voxroute_backends.toolkit.vocoder.convolution import PackedWeights
from voxroute_backends.toolkit.vocoder.plan import Plan
from voxroute_backends.toolkit.vocoder.products import Precision
from voxroute_backends.toolkit.vocoder.program import Program, Span
from voxroute_backends.toolkit.vocoder.thread_pool import CallList, KernelCall, ThreadPool
from voxroute_core.audio.samples import Samples, silence

AUDIO = "audio"
"""The name of a vocoder's output."""
# Other streams wait this long, and for the call that is under way.
_STEP_SECONDS = 0.025
# Layers with one row a frame are many and small, and gain by long windows. Those after them have
# large tensors, and take a window in slices of at most so many frames.
_SLICE_FRAMES = 48

_Result = TypeVar("_Result")


class Network:
    """Any number of sentences may be on their way through it, on any threads."""

    def __init__(
        self,
        graph: Graph,
        rates: Mapping[str, int],
        example: Mapping[str, Tensor],
        precision: Precision = "fp32",
        packed: PackedWeights | None = None,
    ) -> None:
        """`rates` has the columns in a frame of each input that comes in windows. `example` has a
        value for each of the others, which hold for a whole sentence."""
        reuse_freed_memory()
        plan = Plan(graph, rates, AUDIO, precision, {} if packed is None else packed)
        self.precision = precision
        timing = plan.timings[AUDIO]
        self.samples_per_frame = timing.rate
        self.lookahead_frames = math.ceil(timing.lag / timing.rate)
        self.normalised = plan.normalised
        """The channels of each tensor that has `Moments`, in the graph's order."""
        self._steps = plan.steps
        last_reader = {name: step for step in plan.steps for name in step.inputs}
        self._spent = [{n for n in s.inputs if last_reader[n] is s} for s in plan.steps]
        self._sliced_from = _start_of_upsampling(plan)
        self._vectors: Session | None = None
        if names := {f"{name}/vector": name for name in sorted(plan.vectors)}:
            part = graph.between({}, names)
            if unfed := part.inputs() - example.keys():
                raise UnsupportedGraphError(f"its vocoder reads {', '.join(sorted(unfed))}")
            self._vectors = Session(part.export(element_types(example), names), threads=1)
            for name, value in self._vectors.run(**example).items():
                # A sum or a product lays a plain vector along time. A norm does not.
                if value.ndim > (names[name] in plan.of_norms) and value.shape[-1] > 1:
                    raise UnsupportedGraphError(f"{names[name]} changes along time")

    def start(
        self, constant: Mapping[str, Tensor], moments: Mapping[str, Moments] | None = None
    ) -> "Run":
        found = self._vectors.run(**constant) if self._vectors else {}
        vectors = {name.removesuffix("/vector"): value.ravel() for name, value in found.items()}
        return Run(self, Conditions(vectors, dict(moments or {})))


class Run:
    def __init__(self, network: Network, conditions: Conditions) -> None:
        self.moments = conditions.moments
        self._steps = [
            (planned.start(conditions), planned.inputs, planned.output, spent)
            for planned, spent in zip(network._steps, network._spent, strict=True)
        ]
        self._sliced_from = network._sliced_from

    def push(self, inputs: Mapping[str, Tensor], pool: ThreadPool, *, last: bool) -> Samples:
        """The samples that these further columns complete."""
        return without_pauses(self.push_in_steps(inputs, lambda: pool, last=last))

    def push_in_steps(
        self, inputs: Mapping[str, Tensor], pool_of_thread: Callable[[], ThreadPool], *, last: bool
    ) -> Pausing[Samples]:
        """Where it pauses has no effect on the samples."""
        return in_steps(self._calls(inputs, pool_of_thread().threads, last), pool_of_thread)

    def _calls(
        self, inputs: Mapping[str, Tensor], threads: int, last: bool
    ) -> Generator[CallList | None, None, Samples]:
        """None follows a step that did its work itself."""
        program, tensors = Program(threads), {n: Span.of(v[0].T) for n, v in inputs.items()}
        yield from self._add_steps(program, slice(self._sliced_from), tensors, last)
        if self._sliced_from is None:
            yield from program.run()
            return tensors[AUDIO].values().ravel()
        name = self._steps[self._sliced_from][1][0]
        whole, audio = tensors[name], []
        yield from program.run()
        slices = max(math.ceil(whole.rows / _SLICE_FRAMES), 1)
        for start, end in pairwise(whole.rows * i // slices for i in range(slices + 1)):
            tensors, is_last = {name: whole.between(start, end)}, last and end == whole.rows
            yield from self._add_steps(program, slice(self._sliced_from, None), tensors, is_last)
            yield from program.run()
            audio.append(tensors[AUDIO].values().ravel())
        return np.concatenate(audio)

    def _add_steps(
        self, program: Program, steps: slice, tensors: dict[str, Span], last: bool
    ) -> Iterator[CallList | None]:
        for span in tensors.values():
            span.buffer.tensors += 1
        for step, names, output, spent in self._steps[steps]:
            operands = [tensors[name] for name in names]
            if reads_values := step.reads_values(operands):
                yield from program.run()
            tensors[output] = span = step.push(operands, program, last)
            span.buffer.tensors += 1
            for name in spent:  # Its memory is used again while it is still in the cache.
                buffer = tensors.pop(name).buffer
                buffer.tensors -= 1
                if not buffer.tensors:
                    program.release(buffer)
            if reads_values:
                yield None


def _start_of_upsampling(plan: Plan) -> int | None:
    """The step from which a window can go on in slices, since it and the rest read one tensor."""
    rates = [plan.timings[step.output].rate for step in plan.steps]
    first = next((index for index, rate in enumerate(rates) if rate > 1), None)
    if first is None or plan.normalised:  # A norm may have to see the whole sentence.
        return None
    rest = plan.steps[first:]
    read = {name for step in rest for name in step.inputs} - {step.output for step in rest}
    return first if [plan.timings[name].rate for name in read] == [1] else None


def in_steps(
    calls: Generator[KernelCall | CallList | None, None, _Result],
    pool_of_thread: Callable[[], ThreadPool],
) -> Pausing[_Result]:
    """Makes the calls, and pauses whenever a step's time is up."""
    while True:
        pool, pause_at = pool_of_thread(), time.monotonic() + _STEP_SECONDS
        with pool.polling():
            while True:
                try:
                    call = next(calls)
                except StopIteration as end:
                    result: _Result = end.value
                    return result
                if call:
                    pool.run(call)
                if time.monotonic() >= pause_at:
                    break
        yield silence(0)
