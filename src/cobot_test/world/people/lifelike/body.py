"""The body that cameras see, for a person who is not drawn as capsules."""

from dataclasses import dataclass
from functools import cached_property

from cobot_test.world.mesh import Mesh
from cobot_test.world.people.body import BodyPart, Pose
from cobot_test.world.people.lifelike.clothes import palette
from cobot_test.world.people.lifelike.human import human_skin
from cobot_test.world.people.lifelike.settings import Looks
from cobot_test.world.people.lifelike.skin import Skin
from cobot_test.world.people.lifelike.template import blend
from cobot_test.world.people.skeleton import Sex, Skeleton


@dataclass(frozen=True)
class LifelikeBody:
    """It is posed on `skeleton`. The sizes mean what they do in ``Skeleton.of``."""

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
        red, green, blue = map(float, palette(self.looks)["skin"])
        return self.skeleton.parts((red, green, blue), self.looks.hair_colour)

    def mesh(self, pose: Pose) -> Mesh:
        return self._skin.posed(pose)

    def rigid_parts(self) -> tuple[Mesh, ...]:
        """One mesh for each bone, in the bone's frame, for a simulator that cannot bend a mesh."""
        return self._skin.rigid_parts()

    @cached_property
    def _skin(self) -> Skin:
        skeleton = Skeleton.of(self.height, self.build, self.sex, self.age)
        return human_skin(self.looks, skeleton, blend(self.sex, self.age, self.build))
