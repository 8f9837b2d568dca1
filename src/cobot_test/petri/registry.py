"""Nets by name: the shipped one, or the user's own as ``module:name``."""

import inspect
from collections.abc import Iterable, Mapping
from typing import Any

from cobot_test.core.errors import InputError, SettingError, describe, prefixed
from cobot_test.petri.missions import Layout
from cobot_test.petri.net import Net
from cobot_test.usercode.options import check_options
from cobot_test.usercode.registry import Registry
from cobot_test.usercode.user_files import UserFiles

DEFAULT_NET = "forklifts"
NETS = Registry("net", "cobot_test.nets", {DEFAULT_NET: "cobot_test.petri.lane:forklift_net"})


def load_net(
    name: str,
    layout: Layout,
    options: Mapping[str, Any],
    user_files: UserFiles,
    needed: Iterable[str] = (),
) -> Net:
    """Runs the net's code. `name` is of a net, or of a function that builds one.

    A function gets `options`, and ``missions`` and ``segments`` if it has such parameters.
    Those of them that are `needed` would be of no use elsewhere, so it must have them.
    """
    found = NETS.load(name, user_files)
    wanted = inspect.signature(found).parameters if callable(found) else ()
    if unused := [key for key in needed if key not in wanted]:
        raise SettingError((unused[0],), f"'{name}' has no such parameter. Remove it.")
    if callable(found):
        given = {key: getattr(layout, key) for key in Layout.model_fields if key in wanted}
        if clash := sorted(set(given) & set(options)):
            raise InputError(f"'{clash[0]}' is a setting of its own, and no option. Move it.")
        arguments = check_options(found, {**given, **options}, ("options",))
        try:
            found = found(**arguments)
        except (Exception, SystemExit) as error:
            problem = error if isinstance(error, InputError) else f"{describe(error)}. Correct it."
            raise InputError(f"the net '{name}' could not be built: {problem}") from error
    elif options:
        raise InputError(f"'{name}' is no function, so it takes no options. Remove them.")
    with prefixed(f"'{name}' is no net: "):
        return found if isinstance(found, Net) else Net(found)
