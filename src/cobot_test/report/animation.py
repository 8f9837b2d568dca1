"""A recording as an animated GIF."""

import io

from PIL import Image

from cobot_test.core.recording import Recording

PALETTE_SAMPLES = 8


def encode_gif(recording: Recording) -> bytes:
    pictures, seconds = zip(*recording.frames(), strict=True)
    # One palette for all frames keeps still pixels equal, so that each frame stores only changes.
    samples = [*pictures[:: max(1, len(pictures) // PALETTE_SAMPLES)], pictures[-1]]
    width, height = pictures[0].size
    sheet = Image.new("RGB", (width, height * len(samples)))
    for index, sample in enumerate(samples):
        sheet.paste(sample, (0, height * index))
    palette = sheet.quantize(255, method=Image.Quantize.FASTOCTREE)
    first, *rest = (p.quantize(palette=palette, dither=Image.Dither.NONE) for p in pictures)
    file = io.BytesIO()
    durations = [round(1000 * s) for s in seconds]
    first.save(file, "GIF", save_all=True, append_images=rest, duration=durations, loop=0)
    return file.getvalue()
