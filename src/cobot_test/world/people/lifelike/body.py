"""The body that a person's looks ask for."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from cobot_test.core.errors import under
from cobot_test.usercode.user_files import UserFiles, hash_file
from cobot_test.world.mesh import Mesh
from cobot_test.world.people.body import Body, BodyPart, CapsuleBody, Pose
from cobot_test.world.people.lifelike import data
from cobot_test.world.people.lifelike.human import human_skin
from cobot_test.world.people.lifelike.settings import Looks, PersonMesh
from cobot_test.world.people.lifelike.skin import Skin
from cobot_test.world.people.lifelike.template import blend
from cobot_test.world.people.skeleton import Sex, Skeleton


@dataclass(frozen=True)
class LifelikeBody:
    """It is posed on `skeleton`. The sizes mean what they do in ``Skeleton.of``.

    A user's mesh takes only the height, and the shirt's colour where it leaves that open.
    """

    looks: Looks
    height: float = 1.75
    build: float = 0.5
    sex: Sex = "male"
    age: float = 35.0

    @property
    def skeleton(self) -> Skeleton:
        """Its capsules enclose what is drawn, in every pose."""
        return self._skin.skeleton

    @cached_property
    def parts(self) -> tuple[BodyPart, ...]:
        return self.skeleton.parts(self.looks.skin_colour, self.looks.hair_colour)

    def mesh(self, pose: Pose) -> Mesh:
        return self._skin.posed(pose)

    def rigid_parts(self) -> tuple[Mesh, ...]:
        """One mesh for each bone, in the bone's frame, for a simulator that cannot bend a mesh."""
        return self._skin.rigid_parts()

    @cached_property
    def _skin(self) -> Skin:
        if self.looks.mesh:
            from cobot_test.world.people.lifelike.figure import load_figure
            from cobot_test.world.people.lifelike.own_mesh import own_skin

            return own_skin(load_figure(self.looks.mesh), self.height, self.looks.shirt_colour)
        skeleton = Skeleton.of(self.height, self.build, self.sex, self.age)
        return human_skin(self.looks, skeleton, blend(self.sex, self.age, self.build))


def body_of(
    looks: Looks, height: float, build: float, sex: Sex, age: float, user_files: UserFiles
) -> tuple[Body, Skeleton]:
    """What is drawn, and the skeleton whose capsules enclose it."""
    if looks.body == "capsules" and not looks.mesh:
        skeleton = Skeleton.of(height, build, sex, age)
        parts = skeleton.parts(looks.skin_colour, looks.hair_colour)
        return CapsuleBody(parts, getattr(looks, f"{looks.clothes}_colour")), skeleton
    # Of a person's settings, only the looks may decide whether two bodies are equal.
    own = {key: getattr(looks, key) for key in Looks.model_fields}
    own["mesh"] = looks.mesh and _found(looks.mesh, user_files)[0]
    body = LifelikeBody(Looks.model_construct(**own), height, build, sex, age)
    return body, body.skeleton


def fingerprint(looks: Looks, user_files: UserFiles) -> dict[str, str]:
    """Hashes of what the body is made from, apart from its settings. It fetches nothing."""
    if looks.mesh:
        files = _found(looks.mesh, user_files)[1]
        return {f"mesh file {n} ({path.name})": hash_file(path) for n, path in enumerate(files, 1)}
    return {"lifelike body": data.fingerprint()} if looks.body == "lifelike" else {}


def _found(mesh: PersonMesh, user_files: UserFiles) -> tuple[PersonMesh, list[Path]]:
    """The mesh at its full path, and all its files. Finding them sends them to other machines."""
    from cobot_test.world.people.lifelike.figure import load_figure

    with under("mesh"):
        mesh = mesh.model_copy(update={"file": user_files.find(str(mesh.file))})
        return mesh, [mesh.file, *(user_files.find(str(p)) for p in load_figure(mesh).files)]
