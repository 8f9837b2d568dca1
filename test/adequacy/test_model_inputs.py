import numpy as np
import pytest
from PIL import Image

from cobot_test.adequacy.inputs import Feed, folder_labels, open_inputs
from cobot_test.core.errors import InputError

PIXELS = np.random.default_rng(0).integers(256, size=(3, 4, 6), dtype=np.uint8)
GREY = Feed((4, 6, 1), black=-1.0, span=2.0)


def test_every_form_of_the_same_pixels_gives_the_same_inputs(tmp_path):
    expected = PIXELS[..., None] / 127.5 - 1
    np.save(tmp_path / "bytes.npy", PIXELS)
    np.savez_compressed(tmp_path / "both.npz", x=expected, y=[0, 1, 1])
    images = tmp_path / "images"
    for name in ("a", "empty", "z/deeper", ".hidden"):
        (images / name).mkdir(parents=True)
    Image.fromarray(PIXELS[0].repeat(2, 0).repeat(2, 1)).convert("RGBA").save(images / "a/1.PNG")
    Image.fromarray(PIXELS[1].astype(np.uint16) * 257).save(images / "z/2.png")
    turned = Image.Exif()
    turned[0x0112] = 6
    Image.fromarray(np.rot90(PIXELS[2])).save(images / "z/deeper/3.png", exif=turned)
    for name in ("notes.txt", ".hidden/4.png", "a/._1.png"):
        (images / name).write_text("no image")
    for source in (PIXELS, tmp_path / "bytes.npy", f"{tmp_path}/both.npz:x", images):
        assert open_inputs(source, GREY, "--inputs")[:] == pytest.approx(expected, abs=1e-6)
    assert folder_labels(images).tolist() == [0, 2, 2]
    assert open_inputs(images, Feed((3, 4, 6)), "--inputs")[:].shape == (3, 3, 4, 6)
    with pytest.raises(InputError, match="2 sizes"):
        open_inputs(images, Feed((None, None, 3)), "--inputs")


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("none.npy", "does not exist"),
        ("objects.npy", "not a whole NumPy array"),
        ("cut.npy", "not a whole NumPy array"),
        ("cut.npz", "not a whole NumPy array"),
        ("nothing.npy", "not a whole NumPy array"),
        ("words.npy", "rows of numbers"),
        ("two.npz", "Name one"),
        ("two.npz:x_tset", "Did you mean 'x_test'"),
        ("empty", "holds no images"),
        ("broken", "1.png cannot be read"),
    ],
)
def test_bad_data_gets_one_message(tmp_path, name, message):
    np.save(tmp_path / "objects.npy", np.array([{}]))
    np.save(tmp_path / "words.npy", np.array([["a"]]))
    np.save(tmp_path / "cut.npy", PIXELS)
    np.savez(tmp_path / "two.npz", x_test=PIXELS, x_train=PIXELS)
    for cut, whole in (("cut.npy", "cut.npy"), ("cut.npz", "two.npz")):
        (tmp_path / cut).write_bytes((tmp_path / whole).read_bytes()[:-30])
    (tmp_path / "empty").mkdir()
    (tmp_path / "broken").mkdir()
    (tmp_path / "broken/1.png").touch()
    (tmp_path / "nothing.npy").touch()
    with pytest.raises(InputError, match=message):
        open_inputs(tmp_path / name, GREY, "--inputs")[:]
