"""Creates a conda environment where there is no conda: ``create.py PREFIX CHANNEL PACKAGE...``.

It uses rattler, the conda project's library. That is 85 MB and needed once, so unless it is
installed, pip puts it in a temporary folder.
"""

import asyncio
import importlib
import subprocess
import sys
import tempfile
from importlib.util import find_spec

RATTLER = "py-rattler>=0.28,<0.31"


async def create(prefix: str, channel: str, *packages: str) -> None:
    from rattler import VirtualPackage, install, solve

    records = await solve([channel], packages, virtual_packages=VirtualPackage.detect())
    print(f"Fetching {len(records)} packages, {sum(r.size or 0 for r in records) / 1e6:.0f} MB")
    await install(records, prefix, show_progress=sys.stderr.isatty())


def main() -> None:
    with tempfile.TemporaryDirectory(prefix="cobot-test-") as folder:
        if find_spec("rattler") is None:
            pip = [sys.executable, "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
            if subprocess.run([*pip, "--target", folder, RATTLER]).returncode:
                sys.exit(f"pip could not fetch rattler. Install '{RATTLER}', or micromamba.")
            sys.path.insert(0, folder)
            importlib.invalidate_caches()
        try:
            asyncio.run(create(*sys.argv[1:]))
        except Exception as error:  # noqa: BLE001 - rattler's errors share no base class
            sys.exit(f"{type(error).__name__}: {error}")


if __name__ == "__main__":
    main()
