"""PostgreSQL, Redis and an S3 server, on loopback.

`python -m tests.services COMMAND...` runs a command with them, as `make test` does.
"""

import io
import os
import signal
import socket
import subprocess
import sys
import tempfile
import uuid
from contextlib import ExitStack, closing, suppress
from pathlib import Path

import psutil
import psycopg2
import redis

from apps.files.bucket import Bucket
from tests.running import free_port, program, until

SETTINGS = ("DATABASE_URL", "REDIS_URL", "SITEPORTAL_S3_URL")
_LOGIN = {"AWS_ACCESS_KEY_ID": "key", "AWS_SECRET_ACCESS_KEY": "secret"}
NAMES = ("postgres", "redis", "store")


class Services:
    def __init__(self, folder, is_durable=True):
        self.folder, self.processes, self.is_durable = folder, {}, is_durable
        self.ports = {name: free_port() for name in NAMES}
        self.inner = [free_port() for _ in range(7)]
        self.urls = {
            "DATABASE_URL": f"postgres://portal@127.0.0.1:{self.ports['postgres']}/postgres",
            "REDIS_URL": f"redis://127.0.0.1:{self.ports['redis']}/0",
            "SITEPORTAL_S3_URL": f"http://key:secret@127.0.0.1:{self.ports['store']}/portal",
        }

    def __enter__(self):
        (self.folder / "store").mkdir(parents=True)
        init = [program("initdb"), "-D", self.folder / "postgres", "-U", "portal", "-A", "trust"]
        subprocess.run(
            _not_root([*init, "-E", "UTF8", "--no-sync"]), check=True, capture_output=True
        )
        with ExitStack() as failing:
            failing.push(self)
            for name in NAMES:
                self.start(name)
            failing.pop_all()
        return self

    def __exit__(self, *_):
        for name in list(self.processes):
            self.stop(name, signal.SIGKILL)

    def start(self, name):
        if name not in self.processes or self.processes[name].poll() is not None:
            self._spawn(name)
        process = self.processes[name]
        until(lambda: process.poll() is not None or self._answers(name))
        assert process.poll() is None, (self.folder / f"{name}.log").read_text()

    def stop(self, name, how=signal.SIGINT):
        process = self.processes.pop(name)
        with suppress(psutil.NoSuchProcess):
            children = psutil.Process(process.pid).children() if how == signal.SIGKILL else []
            process.send_signal(how)
            for child in children:
                with suppress(psutil.NoSuchProcess):
                    child.kill()
            psutil.wait_procs(children, 5)
        process.wait()

    def _spawn(self, name):
        with (self.folder / f"{name}.log").open("a") as log:
            self.processes[name] = subprocess.Popen(
                self._command(name),
                env=os.environ | _LOGIN,
                cwd=self.folder,
                stdout=log,
                stderr=log,
            )

    def _command(self, name):
        port = str(self.ports[name])
        if name == "redis":
            return [program("valkey-server"), "--bind", "127.0.0.1", "--port", port, "--save", ""]
        if name == "postgres":
            options = [
                "-h",
                "127.0.0.1",
                "-p",
                port,
                "-k",
                "",
                "-N",
                "300",
                "--max_wal_size=64MB",
                "--min_wal_size=32MB",
            ]
            options += [] if self.is_durable else ["-F"]
            return _not_root([program("postgres"), "-D", self.folder / "postgres", *options])
        parts = [f"{x}.port{y}" for x in ("master", "volume", "filer") for y in ("", ".grpc")]
        inner = [f"-{x}={n}" for x, n in zip([*parts, "s3.port.grpc"], self.inner, strict=True)]
        return [
            *(
                program("weed"),
                "server",
                f"-dir={self.folder / 'store'}",
                "-s3",
                f"-s3.port={port}",
            ),
            *("-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false", *inner),
            *("-s3.port.iceberg=0", "-volume.max=200", "-volume.minFreeSpace=0"),
            *(
                "-master.electionTimeout=200ms",
                "-master.heartbeatInterval=50ms",
                "-volume.preStopSeconds=0",
            ),
        ]

    def _answers(self, name):
        with suppress(psycopg2.Error, redis.RedisError, OSError):
            if name == "postgres":
                psycopg2.connect(self.urls["DATABASE_URL"]).close()
            elif name == "redis":
                redis.Redis.from_url(self.urls["REDIS_URL"]).ping()
            else:
                socket.create_connection(("127.0.0.1", self.ports["store"])).close()
                (bucket := Bucket(self.urls["SITEPORTAL_S3_URL"])).make()
                bucket.write("probe", io.BytesIO(b"its first write is slow"), True)
            return True
        return False


def fresh(urls=None):
    """The settings of a new, empty installation on those services, or on the test run's own."""
    assert urls or "TEST_REDIS_URL" in os.environ, "run it under `python -m tests.services`"
    urls = urls or {key: os.environ[f"TEST_{key}"] for key in SETTINGS}
    name = f"portal{uuid.uuid4().hex[:12]}"
    with closing(psycopg2.connect(urls["DATABASE_URL"])) as connection:
        connection.autocommit = True
        connection.cursor().execute(f"CREATE DATABASE {name}")
    number = redis.Redis.from_url(urls["REDIS_URL"]).incr("installations") % 15 + 1
    ends = {"DATABASE_URL": name, "SITEPORTAL_S3_URL": name, "REDIS_URL": number}
    return {key: f"{urls[key].rpartition('/')[0]}/{end}" for key, end in ends.items()}


def _not_root(command):
    """PostgreSQL will not run as root. So it is nobody, and can still read root's files."""
    return ["unshare", "--user", *command] if os.geteuid() == 0 else command


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name, Services(Path(name), is_durable=False) as services:
        env = {f"TEST_{key}": url for key, url in services.urls.items()}
        sys.exit(subprocess.run(sys.argv[1:], env=os.environ | env).returncode)
