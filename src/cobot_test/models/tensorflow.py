"""TensorFlow, which is an extra: imported when needed, and set up to repeat its results."""

import contextlib
import os
from typing import Any

from cobot_test.core.errors import InputError


def import_tensorflow(purpose: str) -> Any:
    """The module. `purpose` names what needs it, for the message if it is missing."""
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "0")  # its rounding depends on the processor
    try:
        import tensorflow as tf
    except ImportError:
        raise InputError(
            f"{purpose} needs TensorFlow. In the project's folder, run: pip install '.[train]'"
        ) from None
    tf.config.experimental.enable_op_determinism()
    with contextlib.suppress(RuntimeError):  # too late if TensorFlow has already run
        tf.config.threading.set_intra_op_parallelism_threads(1)  # sums depend on the thread count
    return tf
