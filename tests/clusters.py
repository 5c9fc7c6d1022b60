"""The Compose file's own commands as plain processes, each with a data folder of its own."""

import json
import os
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import httpx

from tests.running import COMMAND, OWNER, Portal, free_port, program, until

DOCKER = Path(__file__).parents[1] / "docker"
SECRETS = ("SITEPORTAL_SECRET_KEY", "POSTGRES_PASSWORD", "REDIS_PASSWORD", "S3_PASSWORD")


def composed(*names):
    env = dict.fromkeys(SECRETS, "0123456789abcdef" * 4) | {"SITEPORTAL_HOST": "portal.example"}
    files = [part for name in ("compose.yaml", *names) for part in ("-f", name)]
    command = [program("docker-compose"), *files, "config", "--format", "json"]
    return json.loads(subprocess.check_output(command, cwd=DOCKER, env=os.environ | env))[
        "services"
    ]


class Cluster(Portal):
    """`urls` are those of the services. Its first web process stands in for the proxy."""

    def __init__(self, folder, urls, env=None, **replicas):
        super().__init__(folder)
        ours = {
            name: its for name, its in composed().items() if its["image"].startswith("siteportal")
        }
        self.env = ours["setup"]["environment"] | urls | {"SITEPORTAL_PROXIES": "0"} | (env or {})
        self.env["SITEPORTAL_PUBLIC_URL"] = self.url
        self.setup, self.processes = ours.pop("setup")["command"], {}
        self.commands = {
            f"{name}-{number}": list(its["command"])
            for name, its in ours.items()
            for number in range(replicas.get(name, (its.get("deploy") or {}).get("replicas", 1)))
        }
        webs = [name for name in self.commands if name.startswith("web")]
        ports = dict(zip(webs, [self.port, *(free_port() for _ in webs[1:])], strict=True))
        self.urls = [f"http://127.0.0.1:{port}" for port in ports.values()]
        for name, port in ports.items():
            local = {"0.0.0.0": "127.0.0.1", "8000": str(port)}
            self.commands[name] = [local.get(part, part) for part in self.commands[name]]

    def __enter__(self):
        assert self._run("setup", [*self.setup, "--no-demo"], OWNER).wait() == 0, self.output()
        self.revive()
        for url in self.urls:
            until(lambda url=url: _answers(url))
        return self

    def __exit__(self, *_):
        for process in self.processes.values():
            process.terminate()
        deadline = time.monotonic() + 20
        for process in self.processes.values():
            with suppress(subprocess.TimeoutExpired):
                process.wait(max(deadline - time.monotonic(), 0))
            process.kill()

    def revive(self):
        """As Compose's restart policy would."""
        for name, command in self.commands.items():
            if name not in self.processes or self.processes[name].poll() is not None:
                self.processes[name] = self._run(name, command)

    def _run(self, name, command, more=None):
        env = (
            os.environ | self.env | (more or {}) | {"SITEPORTAL_DATA_DIR": str(self.folder / name)}
        )
        with (self.folder / "log").open("a") as log:
            return subprocess.Popen([COMMAND, *command], env=env, stdout=log, stderr=log)


def _answers(url):
    with suppress(httpx.TransportError):
        return httpx.get(f"{url}/healthz", trust_env=False).is_success
    return False
