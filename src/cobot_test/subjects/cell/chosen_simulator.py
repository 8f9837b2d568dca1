"""The simulator that a campaign names, with its settings."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from cobot_test.core.errors import InputError, SettingError
from cobot_test.core.settings import Settings
from cobot_test.subjects.cell.settings import CellSettings
from cobot_test.usercode.options import check_options
from cobot_test.usercode.user_files import UserFiles, hash_file
from cobot_test.world.simulators.adapter import SceneAdapter
from cobot_test.world.simulators.interface import (
    SIMULATORS,
    Simulator,
    leading_parameters,
    takes_workplace,
)
from cobot_test.world.simulators.scene_simulator import Survey

EMBEDDED = "mujoco"
Key = tuple[str, ...]


class _Choice(NamedTuple):
    """`files` are those that the settings name, by their dotted keys."""

    factory: Any
    settings: dict[str, Any]
    files: dict[str, Path]


def build(cell: CellSettings, user_files: UserFiles) -> Simulator:
    factory, settings, _ = _load(cell, user_files)
    if takes_workplace(factory):
        return factory(cell.shortcuts, **settings)
    if not cell.beyond_scene:
        return SceneAdapter(
            lambda scene, tick: factory(scene, tick, cell.shortcuts, **settings),
            cell.scene,
            cell.step,
        )
    _refuse_beyond_scene(cell, settings)
    from cobot_test.world.simulators.embedded import EmbeddedSimulator

    return EmbeddedSimulator(cell.shortcuts)


def verify(cell: CellSettings, user_files: UserFiles, features: Iterable[str] = ()) -> None:
    """A user's own class is not imported here; its settings are checked when it is built."""
    _given(cell)
    if ":" in cell.simulator:
        _refuse_beyond_scene(cell, {})
        return
    chosen = _load(cell, user_files)
    if takes_workplace(chosen.factory):
        from cobot_test.subjects.cell.assembly import assemble

        workplace, _ = assemble(cell, cell.conditions, "guard")
        for key, remedy in chosen.factory.lacks(workplace).items():
            raise SettingError(tuple(key.split(".")), f"{cell.simulator} lacks this. {remedy}")
    else:
        _refuse_beyond_scene(cell, chosen.settings)
    idle = _survey(cell, chosen).idle
    for name in features:
        for key, remedy in idle.items():
            if f"{name}.".startswith(f"{key}."):
                raise SettingError(("features", name), f"it cannot act: {remedy}")


def can_act(cell: CellSettings, feature: str) -> bool:
    """Whether the simulator follows a dotted key; one that takes over a user's scene may not."""
    if ":" in cell.simulator:
        return True
    idle = _survey(cell, _load(cell, cell.user_files)).idle
    return not any(f"{feature}.".startswith(f"{key}.") for key in idle)


def fingerprint(cell: CellSettings, user_files: UserFiles) -> dict[str, str]:
    if ":" in cell.simulator:
        return user_files.hash_code(cell.simulator)
    chosen = _load(cell, user_files)
    hashes = {f"file of {key}": hash_file(path) for key, path in chosen.files.items()}
    for number, path in enumerate(_survey(cell, chosen).files, 1):
        # Through `user_files`, which is how a file comes to be sent to other machines.
        hashes[f"simulator's file {number} ({path.name})"] = hash_file(user_files.find(str(path)))
    return hashes


def max_workers(cell: CellSettings) -> int | None:
    """A class may limit them with a static ``max_workers(settings)``."""
    if ":" in cell.simulator:
        return None
    limit = getattr(SIMULATORS.load(cell.simulator), "max_workers", None)
    return limit(_given(cell)) if limit else None


def _refuse_beyond_scene(cell: CellSettings, settings: dict[str, Any]) -> None:
    """A simulator that is built from a ``Scene`` would leave the rest out, and pass without it."""
    if not (beyond := cell.beyond_scene):
        return
    if cell.simulator != EMBEDDED:
        raise SettingError(
            ("simulator",),
            f"'{cell.simulator}' has one person, one plain camera, blocks and an arm of revolute "
            f"joints, so it cannot run: {', '.join(beyond)}. Use mujoco or gazebo.",
        )
    if given := [key for key, value in settings.items() if value]:
        raise SettingError(
            ("simulators", EMBEDDED, given[0]),
            f"the OpenGL camera cannot draw: {', '.join(beyond)}. Remove this key. Shadows are "
            "under 'lights', a texture under its fixture, and a mesh under its person.",
        )


def _given(cell: CellSettings) -> dict[str, Any]:
    """The chosen simulator's section. One under a misspelt name would be ignored, so is refused."""
    sections: dict[str, dict[str, Any]] = {}
    for name, section in cell.simulators.items():
        try:
            spelt = SIMULATORS.spell(name)
        except InputError as error:
            raise SettingError(("simulators", name), str(error)) from None
        if spelt in sections:
            raise SettingError(("simulators", name), "this key is given twice. Keep one.")
        sections[spelt] = section
    return sections.get(cell.simulator, {})


def _load(cell: CellSettings, user_files: UserFiles) -> _Choice:
    """A setting that is annotated as a ``Path`` is looked up beside the campaign file."""
    factory, under = SIMULATORS.load(cell.simulator, user_files), ("simulators", cell.simulator)
    files: dict[str, Path] = {}

    def found(value: Any, key: Key) -> Any:
        if isinstance(value, dict):
            return {name: found(item, (*key, str(name))) for name, item in value.items()}
        if isinstance(value, Settings):
            return value.model_copy(update=found(dict(value), key))
        if not isinstance(value, Path):
            return value
        try:
            return files.setdefault(".".join(key), user_files.find(str(value)))
        except InputError as error:
            raise SettingError((*under, *key), str(error)) from None

    return _Choice(
        factory,
        found(check_options(factory, _given(cell), under, leading_parameters(factory)), ()),
        files,
    )


def _survey(cell: CellSettings, chosen: _Choice) -> Survey:
    if not hasattr(chosen.factory, "survey") or cell.beyond_scene:
        return Survey([], {})
    try:
        return chosen.factory.survey(cell.scene, chosen.settings)
    except SettingError as error:
        raise SettingError(("simulators", cell.simulator, *error.key), error.message) from None
