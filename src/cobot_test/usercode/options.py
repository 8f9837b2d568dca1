"""A constructor's keyword arguments as campaign settings, checked against its annotations."""

import inspect
from collections.abc import Callable, Mapping
from typing import Any

from pydantic import ValidationError, create_model

from cobot_test.core.settings import Settings, first_problem


def check_options(
    factory: Callable[..., Any], given: Mapping[str, Any], key: tuple[str, ...], skip: int = 0
) -> dict[str, Any]:
    """Every option of `factory`, defaults included. `skip` leading parameters are no options."""
    model = options_model(factory, skip)
    try:
        return dict(given if model is None else model(**given))
    except ValidationError as error:
        raise first_problem(error, key) from None


def options_model(
    factory: Callable[..., Any], skip: int = 0, name: str = "Options"
) -> type[Settings] | None:
    """None if `factory` takes any keyword."""
    parameters = list(inspect.signature(factory, eval_str=True).parameters.values())[skip:]
    if any(p.kind is p.VAR_KEYWORD for p in parameters):
        return None
    fields: dict[str, Any] = {
        p.name: (
            Any if p.annotation is p.empty else p.annotation,
            ... if p.default is p.empty else p.default,
        )
        for p in parameters
        if p.kind is not p.VAR_POSITIONAL
    }
    return create_model(name, __base__=Settings, **fields)
