"""A real S3 server on loopback (SeaweedFS), behind a relay that counts and drops traffic."""

import json
import os
import socket
import socketserver
import subprocess
import tempfile
import threading
import time
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from unittest.mock import patch

LOOPBACK = "127.0.0.1"
KEY, SECRET = "test-key", "test-secret-that-must-never-be-printed"


class Relay(socketserver.ThreadingTCPServer):
    """Set `drops` to cut that many answers short, each once it has passed `drop_after` bytes."""

    daemon_threads = True

    def __init__(self):
        super().__init__((LOOPBACK, 0), None)
        self.port, self.lock = None, threading.Lock()
        self.fetched = self.drops = 0
        self.drop_after = 20_000

    def finish_request(self, client, address):
        answered = 0

        def forward():
            nonlocal answered
            with suppress(OSError):
                while data := client.recv(2**20):
                    if data.startswith((b"GET ", b"HEAD ")):
                        answered = 0
                    server.sendall(data)
                server.shutdown(socket.SHUT_RDWR)

        client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        with socket.create_connection((LOOPBACK, self.port)) as server, suppress(OSError):
            threading.Thread(target=forward, daemon=True).start()
            while data := server.recv(self.drop_after if self.drops else 2**20):
                with self.lock:
                    if self.drops and answered + len(data) > self.drop_after:
                        self.drops -= 1
                        client.shutdown(socket.SHUT_RDWR)
                        return
                    answered, self.fetched = answered + len(data), self.fetched + len(data)
                client.sendall(data)


def client_environment(port):
    """An explicit endpoint and keys, and no look at the user's settings or at cloud metadata."""
    return {
        "AWS_ENDPOINT_URL": f"http://{LOOPBACK}:{port}",
        "AWS_ENDPOINT_URL_S3": f"http://{LOOPBACK}:{port}",
        "AWS_ACCESS_KEY_ID": KEY,
        "AWS_SECRET_ACCESS_KEY": SECRET,
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CONFIG_FILE": os.devnull,
        "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
        "NO_PROXY": LOOPBACK,
    }


@contextmanager
def s3_server(weed):
    """Yields the relay, and a client that goes round it, with the bucket `data` ready.

    Meanwhile, this process and its children reach no S3 but the relay.
    """
    import s3fs

    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        relay = stack.enter_context(Relay())
        others = {k: v for k, v in os.environ.items() if not k.startswith(("AWS_", "FSSPEC_"))}
        ours = client_environment(relay.server_address[1])
        stack.enter_context(patch.dict(os.environ, others | ours, clear=True))
        s3fs.S3FileSystem.clear_instance_cache()
        stack.callback(s3fs.S3FileSystem.clear_instance_cache)
        settings = Path(folder, "s3.json")
        keys = [{"accessKey": KEY, "secretKey": SECRET}]
        user = {"name": "test", "credentials": keys, "actions": ["Admin", "Read", "Write", "List"]}
        settings.write_text(json.dumps({"identities": [user]}))
        names = [
            f"{role}.port{kind}"
            for role in ("s3", "master", "volume", "filer")
            for kind in ("", ".grpc")
        ]
        ports = _free_ports(len(names))
        server = subprocess.Popen(
            [
                *(weed, "server", "-s3", f"-dir={folder}", f"-s3.config={settings}"),
                *(f"-ip={LOOPBACK}", f"-ip.bind={LOOPBACK}", f"-s3.ip.bind={LOOPBACK}"),
                *("-master.telemetry=false", "-master.peers=none", "-s3.port.iceberg=0"),
                *(f"-filer.localSocket={folder}/filer", f"-s3.localSocket={folder}/s3"),
                *("-master.volumeSizeLimitMB=2000", "-volume.max=32"),
                *(f"-{name}={port}" for name, port in zip(names, ports, strict=True)),
            ],
            cwd=folder,
            env={"HOME": folder},
            stdout=(log := stack.enter_context(open(Path(folder, "log"), "w"))),
            stderr=log,
        )
        stack.callback(_stop, server, ports)
        direct = _connect(ports[0], server, Path(log.name))
        relay.port = ports[0]
        threading.Thread(target=relay.serve_forever, daemon=True).start()
        stack.callback(relay.shutdown)
        yield relay, direct


def _free_ports(count):
    with ExitStack() as stack:
        sockets = [stack.enter_context(socket.create_server((LOOPBACK, 0))) for _ in range(count)]
        return [each.getsockname()[1] for each in sockets]


def _connect(port, server, log):
    import s3fs

    deadline = time.monotonic() + 90
    while True:
        with suppress(OSError), socket.create_connection((LOOPBACK, port)):
            break
        assert server.poll() is None and time.monotonic() < deadline, log.read_text()[-3000:]
        time.sleep(0.1)
    endpoint = f"http://{LOOPBACK}:{port}"
    direct = s3fs.S3FileSystem(
        key=KEY, secret=SECRET, endpoint_url=endpoint, use_listings_cache=False
    )
    direct.mkdir("data")
    return direct


def _stop(server, ports):
    server.kill()
    server.wait()
    for port in ports:  # It makes these where it pleases, and a kill leaves them.
        for leftover in Path("/tmp").glob(f"seaweedfs-*-{port}.sock"):
            leftover.unlink(missing_ok=True)
