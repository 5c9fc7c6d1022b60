"""Real cameras on loopback: mediamtx serving RTSP, and a small MJPEG server."""

import base64
import hashlib
import json
import socket
import subprocess
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import cycle

import av

from ml.media import pictures, video
from tests.running import free_port, program, until

USER, PASSWORD = "site", "p#ss@w%41rd/?"
# Zones on the rendered examples: the ground that is dug, and that on which the machine stands.
TRENCH = [[0.5, 0.5], [0.95, 0.5], [0.95, 0.99], [0.5, 0.99]]
UNDER_THE_TRACKS = [[0.2, 0.45], [0.45, 0.45], [0.45, 0.7], [0.2, 0.7]]


class RtspServer:
    """Plays each file in a loop, at its own speed. Reading takes USER and PASSWORD."""

    def __init__(self, folder, **files):
        self.folder, self.files, self.port = folder, files, free_port()

    def url(self, name):
        return f"rtsp://127.0.0.1:{self.port}/{name}"

    def start(self):
        digest = base64.b64encode(hashlib.sha256(PASSWORD.encode()).digest()).decode()
        settings = {
            "logLevel": "error",
            **dict.fromkeys(("rtmp", "hls", "webrtc", "srt"), False),
            "rtspTransports": ["tcp"],
            "rtspAddress": f"127.0.0.1:{self.port}",
            "authInternalUsers": [
                {"user": "any", "permissions": [{"action": "publish"}]},
                {"user": USER, "pass": f"sha256:{digest}", "permissions": [{"action": "read"}]},
            ],
            "paths": {"all_others": {}},
        }
        (self.folder / "mediamtx.yml").write_text(json.dumps(settings))
        self.process = subprocess.Popen([program("mediamtx"), "mediamtx.yml"], cwd=self.folder)
        until(self._is_listening, 20)
        for name in self.files:
            playing = threading.Event()
            threading.Thread(target=self._publish, args=[name, playing], daemon=True).start()
            assert playing.wait(20)
        return self

    __enter__ = start

    def stop(self, *_):
        self.process.terminate()
        self.process.wait()

    __exit__ = stop

    def _is_listening(self):
        assert self.process.poll() is None
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

    def _publish(self, name, playing):
        """A file that is swapped takes over at once. It must be encoded as the first was."""
        options = {"rtsp_transport": "tcp"}
        with suppress(av.FFmpegError), av.open(self.url(name), "w", "rtsp", options=options) as out:
            began, track, now_s = time.monotonic(), None, 0
            while True:
                path, zero_s = self.files[name], now_s + 0.1
                with av.open(path) as file:
                    track = track or out.add_stream_from_template(file.streams.video[0])
                    for packet in file.demux(video=0):
                        if not packet.size or self.files[name] != path:
                            break
                        shift = round(zero_s / packet.time_base)
                        packet.pts, packet.dts = packet.pts + shift, packet.dts + shift
                        now_s, packet.stream = float(packet.dts * packet.time_base), track
                        time.sleep(max(0, began + now_s - time.monotonic()))
                        out.mux(packet)
                        playing.set()


class MjpegServer(ThreadingHTTPServer):
    """`/video` takes USER and PASSWORD. `/moved` redirects to `elsewhere`. `/page` is no video."""

    daemon_threads = True

    def __init__(self, path, elsewhere=""):
        super().__init__(("127.0.0.1", 0), _Mjpeg)
        frames = video.frames(path, 0.5)
        self.jpegs = [pictures.jpeg(video.upright(frame, 320)) for _, frame in frames][:6]
        self.url, self.elsewhere, self.asked = f"http://127.0.0.1:{self.server_port}", elsewhere, []
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Mjpeg(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        login = base64.b64encode(f"{USER}:{PASSWORD}".encode()).decode()
        if self.path == "/moved":
            self._answer(302, Location=self.server.elsewhere)
        elif self.path == "/page":
            self._answer(200, **{"Content-Type": "text/html"})
            self.wfile.write(b"<h1>Log in</h1>")
        elif self.headers["Authorization"] != f"Basic {login}":
            self._answer(401, **{"WWW-Authenticate": 'Basic realm="camera"'})
        else:
            self._answer(200, **{"Content-Type": "multipart/x-mixed-replace; boundary=next"})
            with suppress(OSError):
                for jpeg in cycle(self.server.jpegs):
                    head = f"--next\r\nContent-Type: image/jpeg\r\nContent-Length: {len(jpeg)}"
                    self.wfile.write(f"{head}\r\n\r\n".encode() + jpeg + b"\r\n")
                    time.sleep(0.1)

    def _answer(self, status, **headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()

    def log_message(self, *_):
        pass


def allow_loopback(site):
    """As the operator, who is also the tests' owner."""
    orgs = str(site.base_url.join("/api/v1/operator/orgs/"))
    (organisation,) = (
        o for o in site.get(orgs).json()["results"] if o["slug"] == "my-organisation"
    )
    site.put(
        f"{orgs}{organisation['id']}/networks/", json={"networks": ["127.0.0.1"]}
    ).raise_for_status()


def add_camera(site, server, name):
    """With a zone on the trench."""
    fields = {"name": name, "address": server.url(name), "user": USER, "password": PASSWORD}
    camera = site.post("cameras/", json=fields).raise_for_status().json()["id"]
    site.post("zones/", json={"camera": camera, "name": "Gas main", "outline": TRENCH})
