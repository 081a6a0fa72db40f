"""The published graphs, untouched but for outputs that say what their fronts decided."""

from functools import cached_property

import numpy as np

from tests.support.engines import resources
from voxroute_backends.engines.kokoro.files import model_path
from voxroute_backends.engines.kokoro.stock import text_inputs
from voxroute_backends.engines.piper.files import voice_files
from voxroute_backends.toolkit.onnx.graph import FLOAT, INT64, Graph
from voxroute_backends.toolkit.onnx.session import Session

_KOKORO_FRONT = {"durations": "/encoder/Gather_output_0", "f0": "/encoder/Reshape_output_0"}


def _session(graph, inputs, outputs):
    part = graph.between({}, outputs).export(inputs, outputs)
    return Session(part, resources().threads, keep_memory=False)


class StockKokoro:
    """Its graphs load on first use."""

    def __init__(self):
        self.path = model_path(None)

    def front(self, tokens, style):
        return self._front.run(**text_inputs(tokens, style))

    def whole(self, tokens, style):
        return self._whole.run(**text_inputs(tokens, style))

    @cached_property
    def _front(self):
        return self._with(_KOKORO_FRONT)

    @cached_property
    def _whole(self):
        return self._with(_KOKORO_FRONT | {"audio": "waveform"})

    def _with(self, outputs):
        inputs = {"input_ids": INT64, "style": FLOAT, "speed": FLOAT}
        return _session(Graph.load(self.path), inputs, outputs)


class StockPiper:
    """A voice with one speaker."""

    def __init__(self, name):
        self.path = voice_files(name, None)[0]

    def whole(self, ids, scales):
        outputs = self._whole.run(input=ids, input_lengths=np.array([ids.size]), scales=scales)
        return {
            "durations": outputs["durations"].ravel().astype(int),
            "audio": outputs["audio"].ravel(),
        }

    @cached_property
    def _whole(self):
        graph = Graph.load(self.path)
        (durations,) = (node.output[0] for node in graph.nodes if node.op_type == "Ceil")
        inputs = {"input": INT64, "input_lengths": INT64, "scales": FLOAT}
        return _session(graph, inputs, {"durations": durations, "audio": "output"})
