"""Networks and their training loop. Only the modules that train load TensorFlow."""

import os

os.environ["KERAS_BACKEND"] = "tensorflow"
os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
# oneDNN gains nothing on layers this small, and announces itself on every start.
os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "0")
# Folds already run side by side, and with one thread a sum has the same order in every run.
os.environ.setdefault("TF_NUM_INTRAOP_THREADS", "1")
os.environ.setdefault("TF_NUM_INTEROP_THREADS", "-1")
# Otherwise TensorFlow takes all of a GPU's memory at once.
os.environ.setdefault("TF_FORCE_GPU_ALLOW_GROWTH", "true")
