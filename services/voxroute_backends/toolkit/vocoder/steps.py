"""The steps of a vocoder, each as it runs through one sentence.

A step is given its inputs' next rows, and gives the rows that they complete. It keeps what later
rows need. So the windows join to the whole sentence's output, and nothing is computed twice.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence

import numpy as np

from voxroute_backends.toolkit.vocoder.activation import Activation, Conditions
from voxroute_backends.toolkit.vocoder.convolution import Convolution
from voxroute_backends.toolkit.vocoder.program import Backlog, Buffer, Program, Span
from voxroute_backends.toolkit.vocoder.rows import Queue, Rows


class Step(ABC):
    @abstractmethod
    def reads_values(self, inputs: Sequence[Span]) -> bool:
        """If so, the program must have run before these are pushed."""

    @abstractmethod
    def push(self, inputs: Sequence[Span], program: Program, last: bool) -> Span: ...


class Convolve(Step):
    """Further inputs are added to the output."""

    def __init__(
        self,
        convolution: Convolution,
        activation: Activation,
        pads: tuple[int, int],
        addends: int,
        conditions: Conditions,
    ) -> None:
        self._convolution = convolution
        self._activation, self._conditions = activation, conditions
        self._table: Buffer | None = None
        self._zero_rows, self._closing_zeros = pads
        self._backlogs = [Backlog() for _ in range(1 + addends)]

    def reads_values(self, inputs: Sequence[Span]) -> bool:
        return not self._convolution.fits(inputs) or self._activation.must_measure(self._conditions)

    def push(self, inputs: Sequence[Span], program: Program, last: bool) -> Span:
        convolution, widened = self._convolution, []
        if not self._table:
            parameters = self._activation.parameters(self._conditions, inputs[0].values())
            self._table = Buffer(convolution.activation(*parameters))
        if not convolution.fits(inputs):
            inputs = widened = [*map(Span.of, convolution.fitted(*map(Span.values, inputs)))]
        queued = list(zip(self._backlogs, inputs, strict=True))
        rows, *addend_rows = (backlog.rows + new.rows for backlog, new in queued)
        padded = self._zero_rows + rows + self._closing_zeros * last
        count = min([max(padded - convolution.reach, 0), *addend_rows])
        output = convolution.add_to(
            program,
            [backlog.before(new) for backlog, new in queued],
            self._table.address,
            zero_rows=self._zero_rows,
            input_rows=rows,
            count=count,
        )
        used, self._zero_rows = max(count - self._zero_rows, 0), max(self._zero_rows - count, 0)
        if not last:
            for backlog, new in queued:
                backlog.keep_rest(program, new, used)
                used = count
        for span in widened:
            program.release(span.buffer)
        return output


class ArrayStep(Step):
    """In NumPy, which interrupts the program. It is for what is rare or small."""

    def reads_values(self, inputs: Sequence[Span]) -> bool:
        return True

    def push(self, inputs: Sequence[Span], program: Program, last: bool) -> Span:
        return Span.of(self.push_values([span.values() for span in inputs], last))

    @abstractmethod
    def push_values(self, inputs: Sequence[Rows], last: bool) -> Rows: ...


class RowByRow(ArrayStep):
    """Where branches meet, the earlier ones wait. Named operands are the sentence's vectors."""

    def __init__(
        self, function: Callable[..., Rows], operands: Sequence[str | None], conditions: Conditions
    ) -> None:
        self._function = function
        self._operands = [None if name is None else conditions.vectors[name] for name in operands]
        self._queues = [Queue() for name in operands if name is None]

    def push_values(self, inputs: Sequence[Rows], last: bool) -> Rows:
        if len(inputs) > 1:
            for queue, rows in zip(self._queues, inputs, strict=True):
                queue.new = rows
            count = min(map(len, self._queues))
            inputs = [queue.take(count) for queue in self._queues]
        streams = iter(inputs)
        return self._function(*(next(streams) if v is None else v for v in self._operands))


class Elementwise(RowByRow):
    """The same in a kernel, unless one stream's single channel must stand for another's many."""

    def __init__(
        self,
        operation: str,
        function: Callable[..., Rows],
        operands: Sequence[str | None],
        conditions: Conditions,
    ) -> None:
        super().__init__(function, operands, conditions)
        self._operation = operation
        self._backlogs = [Backlog() for _ in self._queues]
        self._vectors: dict[int, Span] = {}
        self._in_numpy: bool | None = None

    def reads_values(self, inputs: Sequence[Span]) -> bool:
        if self._in_numpy is None:
            channels = inputs[0].channels
            vectors = {i: v for i, v in enumerate(self._operands) if v is not None}
            self._in_numpy = any(span.channels != channels for span in inputs) or any(
                vector.size not in (1, channels) for vector in vectors.values()
            )
            if not self._in_numpy:
                self._vectors = {i: Span.of(np.full((1, channels), v)) for i, v in vectors.items()}
        return self._in_numpy

    def push(self, inputs: Sequence[Span], program: Program, last: bool) -> Span:
        if self.reads_values(inputs):
            return super().push(inputs, program, last)
        queued = list(zip(self._backlogs, inputs, strict=True))
        count = min([backlog.rows + new.rows for backlog, new in queued])
        sources = [backlog.before(new) for backlog, new in queued]
        for place, vector in self._vectors.items():
            sources.insert(place, (0, 0, 0, vector.address, 0))
        output = program.allocate(count, inputs[0].channels)
        program.compute(self._operation, sources, output)
        if len(queued) > 1 and not last:
            for backlog, new in queued:
                backlog.keep_rest(program, new, count)
        return output


class Channels(Step):
    """Some of them, which stay where they are if they are side by side and in order."""

    def __init__(self, chosen: slice, conditions: Conditions) -> None:
        self._chosen = chosen

    def reads_values(self, inputs: Sequence[Span]) -> bool:
        return self._chosen.step not in (None, 1)

    def push(self, inputs: Sequence[Span], program: Program, last: bool) -> Span:
        if self.reads_values(inputs):
            return Span.of(inputs[0].values()[:, self._chosen])
        buffer, address, rows, channels, stride = inputs[0]
        chosen = range(channels)[self._chosen]
        return Span(buffer, address + 4 * chosen.start, rows, len(chosen), stride)


class Fold(ArrayStep):
    """Pads, and puts `stride` rows side by side. That makes a strided convolution a plain one."""

    def __init__(self, stride: int, pads: tuple[int, int], conditions: Conditions) -> None:
        self._stride, (self._opening, self._closing) = stride, pads
        self._queue = Queue()

    def push_values(self, inputs: Sequence[Rows], last: bool) -> Rows:
        self._queue.new = np.pad(inputs[0], ((self._opening, self._closing * last), (0, 0)))
        self._opening = 0
        rows = self._queue.take(len(self._queue) // self._stride * self._stride)
        return rows.reshape(-1, rows.shape[1] * self._stride)


class Unfold(Step):
    """The reverse of `Fold`, which makes a plain convolution a transposed one."""

    def __init__(self, stride: int, crops: tuple[int, int], conditions: Conditions) -> None:
        self._stride, (self._opening, self._closing) = stride, crops

    def reads_values(self, inputs: Sequence[Span]) -> bool:
        return inputs[0].channels != inputs[0].stride

    def push(self, inputs: Sequence[Span], program: Program, last: bool) -> Span:
        source = Span.of(inputs[0].values()) if self.reads_values(inputs) else inputs[0]
        rows, channels = source.rows * self._stride, source.channels // self._stride
        start, self._opening = min(self._opening, rows), max(self._opening - rows, 0)
        count = max(rows - self._closing * last - start, 0)
        return Span(source.buffer, source.address + 4 * start * channels, count, channels, channels)


class Reflect(ArrayStep):
    """Pads the start with the mirror image of what follows it."""

    def __init__(self, count: int, conditions: Conditions) -> None:
        self._missing = count
        self._queue = Queue()

    def reads_values(self, inputs: Sequence[Span]) -> bool:
        return self._missing > 0

    def push(self, inputs: Sequence[Span], program: Program, last: bool) -> Span:
        return super().push(inputs, program, last) if self._missing else inputs[0]

    def push_values(self, inputs: Sequence[Rows], last: bool) -> Rows:
        count, self._queue.new = self._missing, inputs[0]
        if len(self._queue) <= count:
            return self._queue.take(0)
        rows, self._missing = self._queue.take(len(self._queue)), 0
        return np.concatenate([rows[count:0:-1], rows])
