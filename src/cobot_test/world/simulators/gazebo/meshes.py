"""Capsules as meshes. Gazebo's own have so many facets that software OpenGL is far slower."""

import math

import numpy as np

SAG = 0.001  # m by which a facet may fall short of the surface, in each of its two directions


def capsule_obj(length: float, radius: float) -> str:
    """A capsule along z about its middle, with smooth normals, as a Wavefront OBJ file."""
    quarter = math.ceil(math.pi / 4 / math.acos(1 - min(SAG / radius, 0.05)))
    around = 4 * quarter
    rise, turn = np.linspace(0, math.pi / 2, quarter + 1), np.arange(around) * math.tau / around
    rings = [(angle - math.pi / 2, -length / 2) for angle in rise] + [(a, length / 2) for a in rise]
    lines = []
    for angle, height in rings:
        for x, y in zip(
            np.cos(turn) * math.cos(angle), np.sin(turn) * math.cos(angle), strict=True
        ):
            z = math.sin(angle)
            lines.append(f"v {radius * x:.7f} {radius * y:.7f} {radius * z + height:.7f}")
            lines.append(f"vn {x:.7f} {y:.7f} {z:.7f}")
    for ring in range(len(rings) - 1):
        for i in range(around):
            a, b = (1 + ring * around + k % around for k in (i, i + 1))
            lower, upper = (a, b, b + around), (a, b + around, a + around)
            faces = [upper] if ring == 0 else [lower] if ring == len(rings) - 2 else [lower, upper]
            lines += ["f " + " ".join(f"{v}//{v}" for v in face) for face in faces]
    return "\n".join(lines) + "\n"
