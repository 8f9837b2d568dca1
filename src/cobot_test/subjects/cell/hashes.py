"""Hashes of what a cell's settings name and do not hold: the contents of its files."""

import hashlib

from cobot_test.core.errors import under
from cobot_test.subjects.cell.settings import CellSettings
from cobot_test.usercode.user_files import UserFiles, hash_file
from cobot_test.world.people.lifelike.body import fingerprint


def hash_layout(cell: CellSettings, user_files: UserFiles) -> dict[str, str]:
    # Stored folders resume only while this holds: give a new field of a scene ``repr=False``.
    described = cell.scene if cell.is_race else cell.arm
    hashes = {
        "scene" if cell.is_race else "robot": hashlib.sha256(repr(described).encode()).hexdigest()
    }
    if cell.arm.digest:
        hashes["robot's joints and surroundings"] = cell.arm.digest
    if cell.beyond_scene and cell.arm.looks:
        hashes["robot's meshes"] = cell.arm.looks.digest
    cell = cell.with_files(user_files)  # which notes each file that is read, for other machines
    if cell.robot.programme and cell.robot.programme.file:
        hashes["file of robot.programme"] = cell.plan.digest
    for name, fixture in cell.fixtures.items():
        with under("fixtures", name):
            for number, path in enumerate(fixture.files(user_files) if fixture else (), 1):
                hashes[f"file {number} of fixtures.{name}"] = hash_file(path)
    return hashes


def hash_people(cell: CellSettings, user_files: UserFiles) -> dict[str, str]:
    hashes: dict[str, str] = {}
    for name, person in cell.people.items():
        with under("people", name):
            made_from = fingerprint(person, user_files)
            for number, action in enumerate(person.does, 1):
                if action.play:
                    made_from[f"motion {number}"] = hash_file(user_files.find(action.play))
            hashes |= {f"{what} of people.{name}": digest for what, digest in made_from.items()}
    return hashes
