"""Offline training, evaluation and export."""

import os

# TensorFlow reads these once, as it is imported. Without oneDNN, training takes twice as long.
os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "1")
os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "2")
