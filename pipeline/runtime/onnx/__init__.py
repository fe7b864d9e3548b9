"""The fast path: 8-bit graphs on ONNX Runtime, exported on first use."""
