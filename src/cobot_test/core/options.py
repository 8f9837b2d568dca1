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
    parameters = list(inspect.signature(factory, eval_str=True).parameters.values())[skip:]
    if any(p.kind is p.VAR_KEYWORD for p in parameters):
        return dict(given)
    fields: dict[str, Any] = {
        p.name: (
            Any if p.annotation is p.empty else p.annotation,
            ... if p.default is p.empty else p.default,
        )
        for p in parameters
        if p.kind is not p.VAR_POSITIONAL
    }
    try:
        return dict(create_model("Options", __base__=Settings, **fields)(**given))
    except ValidationError as error:
        raise first_problem(error, key) from None
