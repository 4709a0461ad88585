"""Builds an ONNX graph one operation at a time."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from toeboard_core.arrays import Floats
from toeboard_core.inference.stored_model import GRAPH_INPUT, GRAPH_OUTPUT

if TYPE_CHECKING:
    from onnx import NodeProto, TensorProto

# Old and stable, so that every later ONNX Runtime opens the graph.
_IR_VERSION, _OPSETS = 8, {"": 17, "ai.onnx.ml": 3}


@dataclass(frozen=True, eq=False)
class Tree:
    """Arrays over nodes, the root first. An input at or below the threshold goes left."""

    inputs: NDArray[np.intp]
    thresholds: Floats
    left: NDArray[np.intp]
    """Negative at a leaf."""
    right: NDArray[np.intp]
    values: Floats
    """A column per output; read at leaves only."""


class Graph:
    """onnx is imported on use: it is a third of the start-up of a worker, which exports nothing."""

    def __init__(self) -> None:
        self._nodes: list[NodeProto] = []
        self._constants: list[TensorProto] = []
        self._names: dict[object, str] = {}

    def add(self, operation: str, *operands: str | NDArray[Any], **attributes: int) -> str:
        """Returns the name of the result. Work that the graph already does is not added twice."""
        names = [name if isinstance(name, str) else self._constant(name) for name in operands]
        key = (operation, *names, *attributes.items())
        if key not in self._names:
            self._names[key] = self._node(operation, names, **attributes)
        return self._names[key]

    def cast(self, inputs: str, kind: type[np.floating[Any]]) -> str:
        from onnx import helper

        return self.add("Cast", inputs, to=helper.np_dtype_to_tensor_dtype(np.dtype(kind)))

    def affine(self, inputs: str, matrix: NDArray[Any], bias: NDArray[Any]) -> str:
        return self.add("Gemm", inputs, matrix.astype(np.float32), bias.astype(np.float32))

    def sum_of_trees(self, inputs: str, trees: Sequence[Tree]) -> str:
        from onnx import AttributeProto

        def joined(part: str) -> NDArray[Any]:
            return np.concatenate([getattr(tree, part) for tree in trees])

        tree_ids = np.repeat(np.arange(len(trees)), [len(tree.left) for tree in trees])
        node_ids = np.concatenate([np.arange(len(tree.left)) for tree in trees])
        is_leaf, values, exact = joined("left") < 0, joined("values"), joined("thresholds")
        width = values.shape[1]
        # Rounded down, a 32-bit threshold sends every 32-bit input the way the exact one does.
        rounded = exact.astype(np.float32)
        thresholds = np.where(rounded > exact, np.nextafter(rounded, np.float32(-np.inf)), rounded)
        integers = {
            "nodes_treeids": tree_ids,
            "nodes_nodeids": node_ids,
            "nodes_featureids": joined("inputs").clip(0),
            "nodes_truenodeids": joined("left").clip(0),
            "nodes_falsenodeids": joined("right").clip(0),
            "target_treeids": tree_ids[is_leaf].repeat(width),
            "target_nodeids": node_ids[is_leaf].repeat(width),
            "target_ids": np.tile(np.arange(width), is_leaf.sum()),
        }
        floats = {"nodes_values": thresholds, "target_weights": values[is_leaf].ravel()}
        modes = [b"LEAF" if leaf else b"BRANCH_LEQ" for leaf in is_leaf.tolist()]
        result = self._node("TreeEnsembleRegressor", [inputs], domain="ai.onnx.ml", n_targets=width)
        # Added directly, as onnx's helper would check the type of every number.
        add = self._nodes[-1].attribute.add
        add(name="nodes_modes", type=AttributeProto.STRINGS, strings=modes)
        for name, array in integers.items():
            add(name=name, type=AttributeProto.INTS, ints=array.tolist())
        for name, array in floats.items():
            add(name=name, type=AttributeProto.FLOATS, floats=array.tolist())
        return result

    def serialise(self, result: str, terms: int, width: int) -> bytes:
        from onnx import TensorProto, helper

        graph = helper.make_graph(
            [*self._nodes, helper.make_node("Identity", [result], [GRAPH_OUTPUT])],
            "toeboard",
            [helper.make_tensor_value_info(GRAPH_INPUT, TensorProto.FLOAT, [None, terms])],
            [helper.make_tensor_value_info(GRAPH_OUTPUT, TensorProto.DOUBLE, [None, width])],
            self._constants,
        )
        opsets = [helper.make_opsetid(domain, version) for domain, version in _OPSETS.items()]
        model = helper.make_model(graph, ir_version=_IR_VERSION, opset_imports=opsets)
        return bytes(model.SerializeToString())

    def _node(self, operation: str, inputs: list[str], **attributes: Any) -> str:
        from onnx import helper

        name = f"node{len(self._nodes)}"
        self._nodes.append(helper.make_node(operation, inputs, [name], **attributes))
        return name

    def _constant(self, array: NDArray[Any]) -> str:
        from onnx import numpy_helper

        key = (array.dtype, array.shape, array.tobytes())
        if key not in self._names:
            self._names[key] = f"constant{len(self._constants)}"
            self._constants.append(numpy_helper.from_array(array, self._names[key]))
        return self._names[key]
