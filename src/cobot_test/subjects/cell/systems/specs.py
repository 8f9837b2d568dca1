"""Campaign settings for systems that run in the worker's own process."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal

from pydantic import Field, field_validator

from cobot_test.core.errors import InputError, SettingError
from cobot_test.core.options import check_options
from cobot_test.core.origin import Origin, hash_file
from cobot_test.core.registry import Registry
from cobot_test.core.settings import Share
from cobot_test.subjects.cell.systems.stop_settings import StopSettings
from cobot_test.subjects.cell.systems.system import System, SystemSpec

SHIPPED_MODEL = Path(__file__).with_name("person.tflite")
_PERCEPTION = "cobot_test.subjects.cell.systems.perception"
PERCEPTIONS = Registry(
    "perception",
    "cobot_test.perceptions",
    {
        "cnn": f"{_PERCEPTION}:NetworkPerception",
        "colour": f"{_PERCEPTION}:ColourPerception",
        "ideal": f"{_PERCEPTION}:IdealPerception",
    },
)


@contextmanager
def _about(key: str) -> Iterator[None]:
    try:
        yield
    except SettingError:
        raise
    except InputError as error:
        raise SettingError(("system", key), str(error)) from None


class ReferenceSpec(SystemSpec):
    """A perception and a controller. Either may be the user's own, as ``module:Class``."""

    kind: str = "reference"
    role: Literal["guard"] = "guard"
    perception: str = "cnn"
    model: str | None = None
    threshold: Share = 0.5
    controller: str | None = None
    stop: StopSettings = StopSettings()

    @field_validator("perception")
    @classmethod
    def _spell_perception(cls, name: str) -> str:
        try:
            return PERCEPTIONS.spell("colour" if name.lower() == "color" else name)
        except InputError as error:
            raise ValueError(str(error)) from None

    def verify(self, origin: Origin) -> None:
        if self.model is not None and self.perception != "cnn":
            raise SettingError(
                ("system", "model"),
                f"the perception '{self.perception}' would not use it. Remove it, or use 'cnn'.",
            )
        self.fingerprint(origin)

    def fingerprint(self, origin: Origin) -> dict[str, str]:
        hashes = {}
        if self.perception == "cnn":
            with _about("model"):
                hashes["model"] = hash_file(self._model_path(origin))
        for key, name in (("perception", self.perception), ("controller", self.controller)):
            if name is not None and (":" in name or key == "controller"):
                with _about(key):
                    hashes |= origin.hash_code(name)
        return hashes

    def build(self, origin: Origin, shortcuts: bool) -> System:
        from cobot_test.subjects.cell.systems.reference import compose

        return compose(self.build_perception(origin), self.build_controller(origin), shortcuts)

    def build_perception(self, origin: Origin) -> Any:
        with _about("perception"):
            own = ":" in self.perception
            factory = origin.load(self.perception) if own else PERCEPTIONS.load(self.perception)
        if self.perception != "cnn":
            return factory()
        with _about("model"):
            return factory(self._model_path(origin), self.threshold)

    def build_controller(self, origin: Origin) -> Any:
        from cobot_test.subjects.cell.systems.controller import reference_controller

        if self.controller is None:
            return reference_controller(self.mode, self.stop)
        with _about("controller"):
            return origin.load(self.controller)()

    def _model_path(self, origin: Origin) -> Path:
        return SHIPPED_MODEL if self.model is None else origin.find(self.model)


class PythonSpec(SystemSpec):
    """The user's own class, built once per worker as ``Class(**options)``."""

    kind: str = "python"
    call: str
    options: dict[str, Any] = Field(default_factory=dict)

    def verify(self, origin: Origin) -> None:
        self.fingerprint(origin)

    def fingerprint(self, origin: Origin) -> dict[str, str]:
        with _about("call"):
            hashes = origin.hash_code(self.call)
        return hashes | {f"file of {k}": hash_file(path) for k, path in self._files(origin).items()}

    def build(self, origin: Origin, shortcuts: bool) -> System:
        from cobot_test.subjects.cell.systems.reference import Insulated

        with _about("call"):
            factory = origin.load(self.call)
            options = self.options | {key: str(path) for key, path in self._files(origin).items()}
            system = factory(**check_options(factory, options, ("system", "options")))
            for method in ("reset", "step"):
                if not callable(getattr(system, method, None)):
                    raise InputError(f"'{self.call}' has no method '{method}'. Add it.")
        return Insulated(system)

    def _files(self, origin: Origin) -> dict[str, Path]:
        """Options that name a file, such as a model: they are hashed, and passed as full paths."""
        files = {}
        for key, value in self.options.items():
            if isinstance(value, str) and Path(value).suffix:
                try:
                    files[key] = origin.find(value)
                except (InputError, OSError):
                    continue
        return files
