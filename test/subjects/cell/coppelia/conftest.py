import sys
import threading
from contextlib import ExitStack
from pathlib import Path

import pytest

pytest.importorskip("coppeliasim_zmqremoteapi_client")
sys.path.append(str(Path(__file__).parent))


@pytest.fixture(scope="module")
def serve():
    """Starts a stand-in for CoppeliaSim on a free loopback port."""
    from stand_in import StandIn

    with ExitStack() as stack:

        def start():
            stand_in = StandIn()
            thread = threading.Thread(target=stand_in.serve)
            thread.start()
            stack.callback(thread.join)
            stack.callback(stand_in.ended.set)
            return stand_in

        yield start
