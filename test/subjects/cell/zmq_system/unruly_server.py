"""A guard that gives one scale until one second into an episode, and then misbehaves.

Usage: unruly_server.py ADDRESS SCALE HOW PIDS. Only its first copy misbehaves.
"""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import zmq

address, scale, how, pids = sys.argv[1:]
if Path(pids).exists():
    how = "never"
helper = subprocess.Popen(["sleep", "600"])
with Path(pids).open("a") as file:
    print(os.getpid(), helper.pid, file=file)
socket = zmq.Context().socket(zmq.REP)
socket.bind(address)
while True:
    request = json.loads(socket.recv_multipart()[0])
    if request["type"] == "reset":
        episode = request["episode"]
        socket.send_json({"episode": episode, "version": "7"})
    elif request["stamp"] < 1 or how == "never":
        socket.send_json({"episode": episode, "scale": float(scale)})
    elif how == "die":
        os.kill(os.getpid(), signal.SIGKILL)
    elif how == "stall":
        time.sleep(600)
    else:
        frames = {
            "report": [b'{"error": "no GPU"}'],
            "babble": [b"OK"],
            "split": [b"{}", b"{}"],
            "flood": [bytes(17 << 20)],
            "idle": [json.dumps({"episode": episode}).encode()],
        }
        socket.send_multipart(frames[how])
