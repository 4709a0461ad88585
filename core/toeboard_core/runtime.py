"""How every ONNX graph is run."""

import onnxruntime


def open_session(graph: bytes) -> onnxruntime.InferenceSession:
    """On one thread: ONNX Runtime's own spin between calls, and slow a single row down."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
