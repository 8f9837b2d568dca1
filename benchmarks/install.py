"""Installs the last commit into clean environments, and runs the shipped campaigns there.

    python benchmarks/install.py python3.11:wheel python3.12:git:uv python3.13:git

Each argument is PYTHON[:SOURCE[:INSTALLER]]. The source is `wheel` (the default) or `git`, and
the installer `pip` (the default) or `uv`. uv is faster, but ignores upper bounds on Python.
"""

import argparse
import csv
import json
import os
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[1]
SHIPPED = {"src/cobot_test": ".", "scenarios": "scenarios", "msg": "interfaces"}
NOT_IN_THE_BASE = ("tensorflow", "keras", "ray", "umap", "rclpy")
# In the dark the network misses people, so that the report has failures to explain and to film.
DEFAULT = ["--budget=12", "--set=causes.budget=8"]
DEFAULT += [f"--set=features.light_{channel}.max=0.1" for channel in "rgb"]
DEFAULT += [f"--set=features.{who}_wait.max=3" for who in ("human", "robot")]
OTHERS = ["--budget=2", "--no-report"]
QUESTION = f"""
import importlib.util, json, platform, cobot_test
from cobot_test.campaign.plan import shipped_campaigns
print(json.dumps({{
    "python": platform.python_version(),
    "package": cobot_test.__path__[0],
    "campaigns": list(shipped_campaigns()),
    "unwanted": [name for name in {NOT_IN_THE_BASE} if importlib.util.find_spec(name)],
}}))
"""


def call(*command: object, cwd: Path) -> str:
    leaks = ("PYTHONPATH", "PYTHONHOME", "VIRTUAL_ENV", "AMENT_PREFIX_PATH", "NUMBA_CACHE_DIR")
    environment = {name: value for name, value in os.environ.items() if name not in leaks}
    words = list(map(str, command))
    done = subprocess.run(words, cwd=cwd, env=environment, capture_output=True, text=True)
    require(done.returncode == 0, f"{' '.join(words)}\n{done.stdout}{done.stderr}")
    return done.stdout


def require(holds: object, problem: str) -> None:
    if not holds:
        sys.exit(f"failed: {problem}")


def install(python: str, source: str, installer: str, scratch: Path) -> Path:
    clone, venv = scratch / "clone", scratch / "venv"
    call("git", "clone", "--quiet", CHECKOUT, clone, cwd=scratch)
    # pip clones without blobs, and from a shallow local source git 2.39 then forks without end.
    shallow = call("git", "rev-parse", "--is-shallow-repository", cwd=clone).strip() == "true"
    require(source != "git" or not shallow, "the checkout is shallow. Run git fetch --unshallow.")
    if installer == "uv":
        call("uv", "venv", "--python", python, venv, cwd=scratch)
        add = ["uv", "pip", "install", "--python", venv / "bin" / "python"]
        build = ["uv", "build", "--wheel", "--python", python, "--out-dir", scratch]
    else:
        call(python, "-m", "venv", venv, cwd=scratch)
        add = [venv / "bin" / "pip", "install", "--no-compile"]
        build = [venv / "bin" / "pip", "wheel", "--no-deps", "--wheel-dir", scratch]
    wanted: object = f"git+{clone.as_uri()}"
    if source == "wheel":
        call(*build, clone, cwd=scratch)
        [wanted] = scratch.glob("*.whl")
    call(*add, "-c", clone / "constraints.txt", wanted, cwd=scratch)
    return venv


def check(venv: Path, scratch: Path) -> dict:
    work = scratch / "work"
    work.mkdir()
    found = json.loads(call(venv / "bin" / "python", "-c", QUESTION, cwd=work))
    package = Path(found["package"])
    require(package.is_relative_to(venv), f"cobot_test was imported from {package}")
    require(not found["unwanted"], f"the base install has {found['unwanted']}")
    for folder, place in SHIPPED.items():
        names = call("git", "ls-files", cwd=scratch / "clone" / folder).splitlines()
        missing = [name for name in names if not (package / place / name).is_file()]
        require(not missing, f"not installed from {folder}: {missing}")
    for name in found["campaigns"]:
        default = name == "pick_and_place"
        flags = DEFAULT if default else [name, *OTHERS]
        command = [venv / "bin" / "cobot-test", "run", *flags, "--out", name, "--workers=1"]
        summary = json.loads(call(*command, "--json", cwd=work))
        with (work / name / "results.csv").open(encoding="utf-8", newline="") as file:
            verdicts = [row["verdict"] for row in csv.DictReader(file)]
        require(len(verdicts) == summary["budget"], f"{name} recorded {len(verdicts)} tests")
        require("error" not in verdicts, f"{name}: {summary['warnings']}")
        if default:
            report = (work / name / "report.html").read_text(encoding="utf-8")
            require("model" in summary["hashes"], "the default campaign used no model")
            require("data:image/webp" in report, "the report shows no failure")
    size = sum(path.lstat().st_size for path in venv.rglob("*"))
    return {"python": found["python"], "campaigns": found["campaigns"], "MB": size // 10**6}


def cpu_seconds() -> float:
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("cases", nargs="*", default=[sys.executable, f"{sys.executable}:git"])
    for case in parser.parse_args().cases:
        given = case.split(":")
        python, source, installer = [*given, *["", "wheel", "pip"][len(given) :]][:3]
        if source not in ("wheel", "git") or installer not in ("pip", "uv"):
            parser.error(f"{case}: write PYTHON[:wheel|git[:pip|uv]]")
        with tempfile.TemporaryDirectory() as folder:
            scratch, began = Path(folder).resolve(), cpu_seconds()
            venv = install(python, source, installer, scratch)
            found = {"source": source, "installer": installer}
            found["install_cpu_seconds"] = round(cpu_seconds() - began)
            print(json.dumps(found | check(venv, scratch)), flush=True)


if __name__ == "__main__":
    main()
