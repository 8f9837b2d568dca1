"""Checks the OpenGL camera's files against a scene, without opening a context."""

from collections.abc import Mapping

from cobot_test.core.errors import SettingError, suggest, under
from cobot_test.world.paper_scene import Scene
from cobot_test.world.people.lifelike.settings import PersonMesh
from cobot_test.world.simulators.opengl.looks import Texture
from cobot_test.world.simulators.scene_simulator import Survey


def survey(scene: Scene, textures: Mapping[str, Texture], person: PersonMesh | None) -> Survey:
    found = Survey([], {})
    keys = {f.name: f"fixtures.{f.name}.colour" for f in scene.fixtures} | {"box": "box.colour"}
    for name, texture in textures.items():
        from cobot_test.world.scene.mesh_file import read_texture  # trimesh takes a second to load

        if name not in keys:
            raise SettingError(
                ("textures", name), f"there is no such fixture. {suggest(name, keys)}"
            )
        with under("textures", name):
            read_texture(texture.file)
        found.idle[keys[name]] = f"the texture of '{name}' takes its place. Remove one of them."
    if person is not None:
        from cobot_test.world.people.lifelike.figure import load_figure

        with under("person"):
            figure = load_figure(person)
        found.files.extend(figure.files)
        if not figure.takes_clothing:
            found.idle["clothing"] = found.idle["person.colour"] = (
                "the person's mesh has its own colours. Name one of its materials 'clothing', "
                "or remove this feature."
            )
    return found
