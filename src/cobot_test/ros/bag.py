"""An episode of the cell as a rosbag2 folder, in simulation time. No ROS is needed."""

import shutil
import tempfile
from functools import cache
from pathlib import Path
from typing import Any, Final

import numpy as np
from rosbags import interfaces, rosbag2
from rosbags.interfaces import Nodetype
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

from cobot_test.core.errors import InputError
from cobot_test.core.recording import Recording
from cobot_test.core.version import VERSION
from cobot_test.execution.executor import Done
from cobot_test.formats.files import PARTIAL_SUFFIX
from cobot_test.ros import messages, own_messages
from cobot_test.ros.bag_contents import contents
from cobot_test.ros.messages import Fields
from cobot_test.world.loop.trace import Trace

METADATA_VERSION: Final = 8  # Jazzy reads 8 and 9; Humble rejects 9
# A viewer that joins late must still get these.
_LATCHED = (messages.TF_STATIC, messages.DESCRIPTION, own_messages.EPISODE)


@cache
def typestore() -> Typestore:
    store = get_typestore(Stores.ROS2_JAZZY)
    for name, text in own_messages.definitions().items():
        store.register(get_types_from_msg(text, name))
    return store


def check_bag_path(path: Path) -> None:
    if path.exists():
        raise InputError(f"{path} exists already. Give the bag a new path, or remove that one.")


def write_bag(path: Path, recording: Recording, seed: int) -> None:
    """The folder appears whole or not at all."""
    if not isinstance(recording, Trace):
        raise InputError("only the cell has the sensors that a bag holds. Leave out the bag.")
    check_bag_path(path)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        scratch = Path(tempfile.mkdtemp(PARTIAL_SUFFIX, ".", path.parent))
        try:
            _write(scratch / path.name, recording, seed)
            (scratch / path.name).rename(path)
        finally:
            shutil.rmtree(scratch)
    except OSError as error:
        raise InputError(
            f"{path} cannot be written: {error.strerror}. Free some space, or choose another place."
        ) from error


def keep_failure(folder: Path, done: Done) -> None:
    """Writes a failure's bag into its result folder."""
    path = folder / "bags" / str(done.job.id)
    if (path / "metadata.yaml").is_file():  # of a run that was killed before it stored this test
        shutil.rmtree(path)
    if done.recording is not None:
        write_bag(path, done.recording, done.job.seed)


def _write(path: Path, trace: Trace, seed: int) -> None:
    store = typestore()
    writer = rosbag2.Writer(
        path, version=METADATA_VERSION, storage_plugin=rosbag2.StoragePlugin.MCAP
    )
    writer.set_compression(rosbag2.CompressionMode.STORAGE, rosbag2.CompressionFormat.ZSTD)
    writer.set_custom_data("cobot_test", VERSION)
    connections = {}
    with writer:
        for nanoseconds, topic, kind, fields in contents(trace, seed):
            if topic not in connections:
                connections[topic] = writer.add_connection(
                    topic, kind, typestore=store, offered_qos_profiles=[_qos(topic in _LATCHED)]
                )
            data = store.serialize_cdr(_build(kind, fields), kind)
            writer.write(connections[topic], nanoseconds, data)


def _build(kind: str, fields: Fields) -> Any:
    """A rosbags message from a dict, with zero values for what it leaves out."""
    values = {}
    for name, description in typestore().fielddefs[kind][1]:
        node, detail = description
        if name not in fields:
            values[name] = _zero(kind, name)
        elif node is Nodetype.NAME:
            values[name] = _build(str(detail), fields[name])
        elif node is not Nodetype.BASE and (item := _item(description))[0] is Nodetype.NAME:
            values[name] = [_build(item[1], each) for each in fields[name]]
        else:
            values[name] = fields[name]
    return typestore().types[kind](**values)


def _item(description: Any) -> Any:
    return description[1][0]


@cache
def _zero(kind: str, name: str) -> Any:
    description: Any = dict(typestore().fielddefs[kind][1])[name]
    node, detail = description
    if node is Nodetype.NAME:
        return _build(detail, {})
    if node is Nodetype.BASE:
        return "" if detail[0] == "string" else 0
    (item_node, item), length = detail
    if item_node is Nodetype.NAME or item[0] == "string":
        return []
    return np.zeros(length if node is Nodetype.ARRAY else 0, item[0])


def _qos(latched: bool) -> interfaces.Qos:
    durability = interfaces.QosDurability
    unset = interfaces.QosTime(0, 0)
    return interfaces.Qos(
        interfaces.QosHistory.KEEP_LAST,
        1 if latched else 10,
        interfaces.QosReliability.RELIABLE,
        durability.TRANSIENT_LOCAL if latched else durability.VOLATILE,
        unset,
        unset,
        interfaces.QosLiveliness.AUTOMATIC,
        unset,
        False,
    )
