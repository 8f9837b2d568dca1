"""A model as the reference perception uses it: from a frame to the people in it."""

from pathlib import Path

import numpy as np

from cobot_test.core.arrays import Colour
from cobot_test.core.errors import CobotTestError, InputError
from cobot_test.models import presets
from cobot_test.models.boxes import BoxDecoder
from cobot_test.models.decoding import Decoder, Grid, Sighting, check_probabilities, refusal
from cobot_test.models.encoding import Encoder, only_image
from cobot_test.models.metadata import Metadata
from cobot_test.models.runtimes import Runtime, open_runtime
from cobot_test.models.settings import ModelInput, ModelOutput, Preset


class Network:
    """It is tried on a frame at once, so that a wrong declaration is refused before any test.

    What `takes` and `gives` leave at its default is completed from the preset and the model's file.
    """

    def __init__(
        self,
        model: Path | Runtime,
        takes: ModelInput | None = None,
        gives: ModelOutput | None = None,
        preset: Preset | None = None,
    ) -> None:
        self._runtime = runtime = open_runtime(model) if isinstance(model, Path) else model
        metadata: Metadata = getattr(runtime, "metadata", Metadata())
        takes, gives = takes or ModelInput(), gives or ModelOutput()
        preset = preset or presets.implied_preset(metadata, gives)
        port = only_image(runtime.inputs)
        try:
            self.encoder = Encoder([port], presets.complete_input(takes, preset, port, metadata))
            frame = np.random.default_rng(0).integers(0, 256, (96, 128, 3), "u1")
            outputs, placement = runtime(self.encoder(frame)), self.encoder.placement(frame)
            names, first = runtime.output_names, self.encoder.channels_first
            trial = presets.Trial(names, outputs, placement.whole, first, metadata)
            gives = presets.complete_output(gives, preset, trial)
            if gives.overlap is not None and not gives.boxed:
                raise refusal("overlap", f"it means nothing for {gives.meaning}. Remove it.")
            self.decoder = (
                BoxDecoder(names, gives, first, metadata.anchors)
                if gives.boxed
                else Decoder(names, gives, first)
            )
            check_probabilities(self.decoder.grid(outputs, placement))
        except CobotTestError:
            raise
        except Exception as error:  # noqa: BLE001 - each runtime has errors of its own
            why = " ".join(str(error).split())[:200].rstrip(".")
            raise InputError(
                f"the model failed on a trial frame: {why}. If it needs a certain size, set "
                "model_input.width and height."
            ) from None

    def __call__(self, colour: Colour) -> Grid:
        """The probability of a person in each cell of a grid over the frame."""
        return self.decoder.grid(
            self._runtime(self.encoder(colour)), self.encoder.placement(colour)
        )

    def people(self, colour: Colour, threshold: float = 0.5) -> list[Sighting]:
        """Those with a score above the threshold, the best first."""
        outputs = self._runtime(self.encoder(colour))
        return self.decoder.people(outputs, self.encoder.placement(colour), threshold)
