"""Run in a new network namespace: runs the shell commands on stdin, and prints what reached for the network.

The namespace has a loopback interface and no route. A proxy on it sees programs that honour the usual
variables, and the kernel counts the attempts of the rest.
"""

import fcntl
import json
import os
import socket
import struct
import subprocess
import sys
import threading
from pathlib import Path

SIOCSIFFLAGS, IFF_UP = 0x8914, 1


def attempts_without_a_route():
    names, values = (line.split() for line in Path("/proc/net/snmp").read_text().splitlines()[:2])
    return int(values[names.index("OutNoRoutes")])


def main():
    proxy = socket.socket()
    fcntl.ioctl(proxy, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))
    proxy.bind(("127.0.0.1", 0))
    proxy.listen()
    proxied = []

    def watch():
        while True:
            with proxy.accept()[0] as connection:
                proxied.append(connection.recv(200).decode(errors="replace"))

    threading.Thread(target=watch, daemon=True).start()
    for scheme in ("http", "https", "all"):
        os.environ[f"{scheme}_proxy"] = f"http://127.0.0.1:{proxy.getsockname()[1]}"
    outputs = {}
    for command in sys.stdin.read().splitlines():
        done = subprocess.run(["bash", "-o", "pipefail", "-c", command], input=b"", capture_output=True)
        outputs[command] = [done.returncode, (done.stdout + done.stderr).decode(errors="replace")]
    print(json.dumps({"proxied": proxied, "direct": attempts_without_a_route(), "outputs": outputs}))


if __name__ == "__main__":
    main()
