"""The wheels' CMake files name their builder's include folders. This points them at ours."""

import re
import sys
import sysconfig
from pathlib import Path

import numpy as np

FOLDERS = {
    r"/opt/python/[\w-]+/include/python[\d.]+": sysconfig.get_path("include"),
    r"/opt/python/[\w./-]+/numpy/_?core/include": np.get_include(),
}

for path in Path(sys.prefix, "share").rglob("*.cmake"):
    text = before = path.read_text()
    for theirs, ours in FOLDERS.items():
        text = re.sub(theirs, ours, text)
    if text != before:
        path.write_text(text)
