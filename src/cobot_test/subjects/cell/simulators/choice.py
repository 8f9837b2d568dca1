"""The simulator that a campaign names, with its settings."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from cobot_test.core.errors import InputError, SettingError
from cobot_test.core.options import check_options
from cobot_test.core.origin import Origin, hash_file
from cobot_test.subjects.cell.scene import Scene
from cobot_test.subjects.cell.settings import CellSettings
from cobot_test.subjects.cell.simulators.simulator import SIMULATORS, Simulator


def builder(cell: CellSettings, origin: Origin) -> Callable[[Scene], Simulator]:
    """Builds the simulator for a scene. A feature that changes the scene needs a new one."""
    factory, settings = _load(cell, origin)
    return partial(_build, factory, cell, settings)


def verify(cell: CellSettings, origin: Origin) -> None:
    if ":" not in cell.simulator:
        _load(cell, origin)


def fingerprint(cell: CellSettings, origin: Origin) -> dict[str, str]:
    if ":" in cell.simulator:
        return origin.hash_code(cell.simulator)
    settings = _load(cell, origin)[1]
    return {f"file of {k}": hash_file(v) for k, v in settings.items() if isinstance(v, Path)}


def repeatable(cell: CellSettings) -> bool:
    return True


def max_workers(cell: CellSettings) -> int | None:
    """A class may limit them with a static ``max_workers(settings)``."""
    if ":" in cell.simulator:
        return None
    limit = getattr(SIMULATORS.load(cell.simulator), "max_workers", None)
    return limit(cell.simulators.get(cell.simulator, {})) if limit else None


def _build(factory: Any, cell: CellSettings, settings: dict[str, Any], scene: Scene) -> Simulator:
    return factory(scene, cell.tick, cell.shortcuts, **settings)


def _load(cell: CellSettings, origin: Origin) -> tuple[Any, dict[str, Any]]:
    """A setting that is annotated as a ``Path`` is looked up beside the campaign file."""
    factory, key = SIMULATORS.load(cell.simulator, origin), ("simulators", cell.simulator)
    settings = check_options(factory, cell.simulators.get(cell.simulator, {}), key, skip=3)
    for name, value in settings.items():
        if isinstance(value, Path):
            try:
                settings[name] = origin.find(str(value))
            except InputError as error:
                raise SettingError((*key, name), str(error)) from None
    return factory, settings
