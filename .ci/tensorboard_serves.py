"""Starts the `tensorboard` command on a free local port, and fails unless it shows a run.

python .ci/tensorboard_serves.py MODEL_DIR
"""

import json
import re
import subprocess
import sys
import time
import urllib.request
from typing import IO

PATIENCE_SECONDS = 120


def main(run: str) -> None:
    command = ["tensorboard", "--logdir", run, "--host", "127.0.0.1", "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            version, address = announcement(server.stderr)
            if "<title>TensorBoard</title>" not in fetch(address):
                sys.exit(f"{address} is not TensorBoard's page.")
            wait_for_the_loss(address)
        finally:
            server.kill()
    print(f"TensorBoard {version} serves its page and the run's loss.")


def announcement(log: IO[str]) -> tuple[str, str]:
    """Gives the version and the address that the server prints once it listens."""
    lines = []
    for line in log:
        if found := re.match(r"TensorBoard (\S+) at (http://127\.0\.0\.1:\d+/)", line):
            return found[1], found[2]
        lines.append(line)
    sys.exit(f"{''.join(lines)}TensorBoard did not start.")


def wait_for_the_loss(address: str) -> None:
    """The server reads the run in the background."""
    for _ in range(PATIENCE_SECONDS):
        runs = json.loads(fetch(address + "data/plugin/scalars/tags"))
        if any("Loss/total_loss" in tags for tags in runs.values()):
            return
        time.sleep(1)
    sys.exit("TensorBoard shows no Loss/total_loss.")


def fetch(address: str) -> str:
    without_proxies = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with without_proxies.open(address, timeout=PATIENCE_SECONDS) as response:
        return response.read().decode()


if __name__ == "__main__":
    main(*sys.argv[1:])
