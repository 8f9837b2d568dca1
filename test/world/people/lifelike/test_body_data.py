import shutil
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from cobot_test.core.errors import CannotRunError, InputError
from cobot_test.world.people.lifelike import bake, data


@pytest.fixture
def baked(tmp_path, monkeypatch):
    """The template and its file, after which the cache is an empty one and pip has no index."""
    found = data.load_template(), data.data_file()
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", str(tmp_path))
    return found


def test_without_a_network_the_message_says_what_to_do(baked):
    with pytest.raises(CannotRunError, match=r"install people --from WHEEL.*body: capsules"):
        data.ensure_data()
    assert not data.data_file().exists()


def test_another_wheel_is_refused(baked, tmp_path):
    (tmp_path / "anny.whl").write_bytes(b"PK")
    with pytest.raises(InputError, match=r"is not the wheel of anny==0\.6\.2"):
        data.ensure_data(tmp_path / "anny.whl")


def test_data_that_is_there_needs_no_network(baked, cli):
    data.data_file().parent.mkdir()
    shutil.copy(baked[1], data.data_file())
    assert "was there already" in cli("install", "People").stdout


def test_workers_that_start_together_mend_a_broken_file_once(baked, monkeypatch):
    data.data_file().parent.mkdir()
    data.data_file().write_bytes(baked[1].read_bytes()[:5000])
    monkeypatch.setattr(data, "_fetch", lambda folder: time.sleep(0.1) or folder)
    monkeypatch.setattr(bake, "bake", lambda wheel: baked[0])
    with ThreadPoolExecutor(4) as pool:
        assert sum(pool.map(lambda _: data.ensure_data(), range(4))) == 1
    assert data.data_file().stat().st_size == baked[1].stat().st_size
