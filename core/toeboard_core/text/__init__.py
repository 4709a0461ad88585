"""From a written description to numbers, for training and for serving alike."""

TEXT_FILE, ENCODER_FILE, TOKENIZER_FILE = "text.npz", "encoder.onnx", "tokenizer.json"
