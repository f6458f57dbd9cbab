"""Neural networks, and their training loops.

The classifiers' networks: start at `network.Network`, which holds weights and scores in NumPy.
`architectures` builds each network from `layers`, which are written against `operations`.
`training` trains one, through the TensorFlow graphs of `graphs`.

The deep belief network that finds segments: `boltzmann` pretrains it, and `belief` fine-tunes it.

`gradient_methods` has Adam and the other update rules, which work on `flat_weights`. Only
`training` and `graphs` load TensorFlow, and this module sets its environment variables first.
"""

import os

os.environ["KERAS_BACKEND"] = "tensorflow"
os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
# oneDNN gains nothing on layers this small, and announces itself on every start.
os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "0")
# Folds already run side by side, and with one thread a sum has the same order in every run.
os.environ.setdefault("TF_NUM_INTRAOP_THREADS", "1")
# A negative number runs every operation on the thread that calls it.
os.environ.setdefault("TF_NUM_INTEROP_THREADS", "-1")
# Otherwise TensorFlow takes all of a GPU's memory at once.
os.environ.setdefault("TF_FORCE_GPU_ALLOW_GROWTH", "true")
