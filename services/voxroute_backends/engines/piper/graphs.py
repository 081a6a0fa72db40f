"""Cuts a Piper graph into a front, which sees the whole sentence, and a streaming back.

The cut is at the sampled prior. Everything after it, the flow as well as the vocoder, is
convolutional. Exports name their nodes differently, so the cut is found by structure.
"""

import logging
import math
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from onnx import NodeProto, numpy_helper

from voxroute_backends.engines.piper.front import Inputs, PublishedFront, RewrittenFront
from voxroute_backends.engines.piper.front_graph import rewritten_front, shuffled
from voxroute_backends.toolkit.onnx.graph import (
    FLOAT,
    Graph,
    UnsupportedGraphError,
    attribute,
    element_types,
    with_inputs,
)
from voxroute_backends.toolkit.onnx.layer_norm import with_layer_norms
from voxroute_backends.toolkit.vocoder.network import AUDIO

_END = np.iinfo(np.int64).max
_CHECKS, _MIN_EQUAL_DURATIONS, _MAX_LATENT_ERROR = 4, 0.99, 0.001

logger = logging.getLogger(__name__)


def build_graphs(path: Path, example: Inputs) -> Iterator[tuple[str, bytes]]:
    """`example` is any sentence's inputs."""
    graph = Graph.load(path)
    durations, latent = _last(graph, "Ceil").output[0], _sampled_prior(graph)
    outputs = {"latent": latent, "durations": durations}
    # One node rounds differently. Durations are whole numbers, but the sound would show it.
    sounding = graph.between({"durations": durations}, {"latent": latent})
    front = with_layer_norms(graph, spared={node.output[0] for node in sounding.nodes})
    published = front.between({}, outputs).export(element_types(example), outputs)
    yield "front.onnx", published
    try:
        rewritten = rewritten_front(graph, example)
        _check_agreement(
            RewrittenFront(rewritten, threads=1), PublishedFront(published, 1), example
        )
    except Exception as error:  # Any graph may come here, and the runtime's errors share no base.
        logger.warning("the front of %s stays as published: %s", path.name, error)
    else:
        yield "front-rewritten.onnx", rewritten

    frame_masks = graph.descendants(durations) - graph.descendants(latent)
    back = _without_masks(graph, latent, frame_masks)
    back = back.between({"latent": latent}, {AUDIO: _last(graph, "Tanh").output[0]})
    inputs = {name: kind for name, kind in element_types(example).items() if name == "sid"}
    yield "back.onnx", _without_idle_nodes(back).export({"latent": FLOAT, **inputs}, [AUDIO])


def _check_agreement(ours: RewrittenFront, published: PublishedFront, example: Inputs) -> None:
    """`example` must ask for no noise."""
    random, equal, errors = np.random.RandomState(1), [], []
    for _ in range(_CHECKS):
        inputs = {**example, "input": shuffled(example["input"], random)}
        latent, durations = published.encode(inputs)
        equal.append(np.mean(ours.encode(inputs).durations == durations))
        errors.append((ours.encode(inputs, durations).latent - latent).std() / latent.std())
    if not (np.mean(equal) >= _MIN_EQUAL_DURATIONS and np.mean(errors) <= _MAX_LATENT_ERROR):
        raise UnsupportedGraphError(
            f"rewritten, {np.mean(equal):.1%} of its durations are the same, "
            f"and its sound's input is {np.mean(errors):.1%} away"
        )


def _last(graph: Graph, op_type: str) -> NodeProto:
    for node in reversed(graph.nodes):
        if node.op_type == op_type:
            return node
    raise UnsupportedGraphError(f"it has no {op_type} node")


def _sampled_prior(graph: Graph) -> str:
    """The mean plus the scaled noise."""
    noise = graph.descendants(_last(graph, "RandomNormalLike").output[0])
    for node in graph.nodes:
        if node.op_type == "Add" and node.output[0] in noise:
            return str(node.output[0])
    raise UnsupportedGraphError("its noise is never added")


def _without_masks(graph: Graph, latent: str, masks: set[str]) -> Graph:
    """Drops what takes its size from the sentence: the padding mask, which is all ones for a
    batch of one, and tensors filled with a constant, which a scalar can stand in for."""
    after_cut = graph.descendants(latent) - {latent}
    result = graph.empty_copy()
    replaced: dict[str, str] = {}
    for node in graph.nodes:
        output, unmasked = node.output[0], [name for name in node.input if name not in masks]
        if output in after_cut and node.op_type == "ConstantOfShape":
            fill = attribute(node, "value")
            value = numpy_helper.to_array(fill) if fill else np.zeros(1, np.float32)
            replaced[output] = result.constant(value.reshape(()))
        elif output in after_cut and node.op_type == "Mul" and len(unmasked) == 1:
            replaced[output] = replaced.get(unmasked[0], unmasked[0])
        else:
            result.nodes.append(with_inputs(node, replaced))
    return result


def _without_idle_nodes(graph: Graph) -> Graph:
    """Exports are full of slices that take everything, and of sums with zero."""
    result = graph.empty_copy()
    replaced: dict[str, str] = {}
    for node in (with_inputs(node, replaced) for node in graph.nodes):
        values = [
            graph.value(name).ravel().tolist()
            if name in graph.constants and math.prod(graph.constants[name].dims) == 1
            else None
            for name in node.input
        ]
        if node.op_type == "Slice" and values[1:3] + values[4:] == [[0], [_END], [1]]:
            replaced[node.output[0]] = node.input[0]
        elif node.op_type == "Add" and [0] in values:
            replaced[node.output[0]] = node.input[1 - values.index([0])]
        else:
            result.nodes.append(node)
    return result
