"""A model as the reference perception uses it: from a frame to a grid of probabilities."""

from pathlib import Path

import numpy as np

from cobot_test.core.arrays import Colour
from cobot_test.core.errors import CobotTestError, InputError
from cobot_test.models.decoding import Decoder, Grid, check_probabilities
from cobot_test.models.encoding import Encoder
from cobot_test.models.runtimes import Runtime, open_runtime
from cobot_test.models.settings import ModelInput, ModelOutput


class Network:
    """It is tried on a frame at once, so that a wrong declaration is refused before any test."""

    def __init__(
        self,
        model: Path | Runtime,
        takes: ModelInput | None = None,
        gives: ModelOutput | None = None,
    ) -> None:
        self._runtime = runtime = open_runtime(model) if isinstance(model, Path) else model
        self.encoder = Encoder(runtime.inputs, takes or ModelInput())
        self.decoder = Decoder(
            runtime.output_names, gives or ModelOutput(), self.encoder.channels_first
        )
        try:
            check_probabilities(self(np.random.default_rng(0).integers(0, 256, (96, 128, 3), "u1")))
        except CobotTestError:
            raise
        except Exception as error:  # noqa: BLE001 - each runtime has errors of its own
            why = " ".join(str(error).split())[:200].rstrip(".")
            raise InputError(
                f"the model failed on a trial frame: {why}. If it needs a certain size, set "
                "model_input.width and height."
            ) from None

    def __call__(self, colour: Colour) -> Grid:
        batch = self.encoder(colour)
        given = batch.shape[2:] if self.encoder.channels_first else batch.shape[1:3]
        return self.decoder(self._runtime(batch), given, colour.shape[:2])
