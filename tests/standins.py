"""What alerts are sent to, all on loopback: real SMTP and MQTT servers, and HTTP stand-ins."""

import base64
import email
import email.policy
import json
import shutil
import socket
import subprocess
import threading
import time
from contextlib import suppress
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace
from urllib.parse import parse_qsl, urlsplit

from aiosmtpd.controller import Controller
from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

from tests.running import free_port, until


class Receiver:
    """Keeps each request. Answers 200, after what is in `script`: a status, or a way to fail."""

    def __init__(self):
        self.requests, self.script, self.released = [], [], threading.Event()
        receiver = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                asked = {"method": self.command, "path": self.path, "headers": self.headers}
                with suppress(OSError):
                    receiver.serve(self, SimpleNamespace(**asked, body=body))

            do_POST = do_GET  # noqa: N815

            def log_message(self, *_):
                pass

        self.server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server.server_port}"

    def __enter__(self):
        threading.Thread(target=self.server.serve_forever, args=[0.02], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.released.set()
        self.server.shutdown()
        self.server.server_close()

    @property
    def paths(self):
        return [request.path for request in self.requests]

    @property
    def events(self):
        return [json.loads(request.body)["type"] for request in self.requests]

    def serve(self, line, request):
        self.requests.append(request)
        self.act(line, self.script.pop(0) if self.script else 200)

    def act(self, line, how, body=b"ok"):
        if how == "hang":
            self.released.wait()
        elif how == "drip":
            line.wfile.write(b"HTTP/1.1 ")
            while not self.released.wait(0.05):
                line.wfile.write(b"x")
        elif how == "nonsense":
            line.wfile.write(b"\x00\xffnot HTTP at all\r\n\r\n")
        else:
            status, headers = how if isinstance(how, tuple) else (how, {})
            line.send_response(status)
            for name, value in {"Content-Length": len(body), **headers}.items():
                line.send_header(name, value)
            line.end_headers()
            line.wfile.write(body)


class Twilio(Receiver):
    """The Message resource, after https://www.twilio.com/docs/messaging/api/message-resource"""

    ACCOUNT, TOKEN, NUMBER = "AC" + "0" * 32, "the-auth-token", "+15005550006"
    SETTINGS = {"account": ACCOUNT, "token": TOKEN, "number": NUMBER}
    ERRORS = {
        400: (21211, "Invalid 'To' Phone Number"),
        401: (20003, "Authenticate"),
        429: (20429, "Too Many Requests"),
        500: (20500, "Internal Server Error"),
    }

    def __init__(self):
        super().__init__()
        self.messages = []

    def texts(self, to):
        return [each["body"] for each in self.messages if each["to"] == to]

    def reply(self, sender, body):
        self._add(sender, self.NUMBER, body, "received", "inbound")

    def finish(self, status, **error):
        self.messages[-1].update(status=status, **error)

    def serve(self, line, request):
        url, login = urlsplit(request.path), f"{self.ACCOUNT}:{self.TOKEN}".encode()
        fields = dict(parse_qsl(request.body.decode() or url.query))
        if request.headers["Authorization"] != f"Basic {base64.b64encode(login).decode()}":
            return self._refuse(line, 401)
        if url.path != f"/2010-04-01/Accounts/{self.ACCOUNT}/Messages.json":
            return self.act(line, 404)
        if request.method == "GET":
            asked = {side.lower(): fields[side] for side in ("To", "From") if side in fields}
            found = [each for each in reversed(self.messages) if asked.items() <= each.items()]
            page = {"messages": found[: int(fields.get("PageSize", 50))], "next_page_uri": None}
            return self.act(line, 200, json.dumps(page).encode())
        self.requests.append(fields)
        how = self.script.pop(0) if self.script else 201
        if how in self.ERRORS or not 0 < len(fields["Body"]) <= 1600:
            return self._refuse(line, how if how in self.ERRORS else 400)
        made = self._add(fields["From"], fields["To"], fields["Body"], "queued", "outbound-api")
        return self.act(line, how, json.dumps(made).encode() if how == 201 else b"<html>")

    def _add(self, sender, to, body, status, direction):
        made = {"sid": f"SM{len(self.messages):032x}", "from": sender, "to": to, "body": body}
        made |= {"status": status, "direction": direction, "error_code": None}
        self.messages.append(made | {"date_created": formatdate(time.time())[:-5] + "+0000"})
        return self.messages[-1]

    def _refuse(self, line, status):
        code, message = self.ERRORS[status]
        error = {"code": code, "message": message, "status": status, "more_info": "..."}
        self.act(line, status, json.dumps(error).encode())


class Mailbox:
    """`script` holds the server's next refusals."""

    def __init__(self):
        self.mails, self.script, self.port = [], [], free_port()
        self.server = Controller(self, "127.0.0.1", self.port)
        where = {"host": "127.0.0.1", "port": self.port, "security": "none"}
        self.settings = where | {"sender": "portal@example.com"}

    def __enter__(self):
        self.server.start()
        return self

    def __exit__(self, *_):
        self.server.stop()

    async def handle_DATA(self, server, session, envelope):  # noqa: N802
        if self.script:
            return self.script.pop(0)
        mail = email.message_from_bytes(envelope.content, policy=email.policy.default)
        self.mails.append((envelope.rcpt_tos, mail))
        return "250 OK"

    @property
    def told(self):
        return [to.partition("@")[0] for recipients, _ in self.mails for to in recipients]


class Broker:
    """Mosquitto, with a login, and a siren that listens to it."""

    PASSWORD = "p@ss#word"

    def __init__(self, folder):
        self.folder, self.port, self.heard = folder, free_port(), []
        where = {"host": "127.0.0.1", "port": self.port, "topic": "site/siren"}
        self.settings = where | {"user": "portal", "password": self.PASSWORD}

    def __enter__(self):
        logins, conf = self.folder / "logins", self.folder / "mosquitto.conf"
        subprocess.run(
            ["mosquitto_passwd", "-c", "-b", logins, "portal", self.PASSWORD], check=True
        )
        conf.write_text(f"listener {self.port} 127.0.0.1\npassword_file {logins}\nuser root\n")
        program = shutil.which("mosquitto") or "/usr/sbin/mosquitto"
        self.process = subprocess.Popen([program, "-c", conf], stderr=subprocess.DEVNULL)
        until(self._is_up)
        self.siren, subscribed = Client(CallbackAPIVersion.VERSION2), threading.Event()
        self.siren.username_pw_set("portal", self.PASSWORD)
        self.siren.on_message = lambda _, __, said: self.heard.append(said.payload.decode())
        self.siren.on_subscribe = lambda *_: subscribed.set()
        self.siren.connect("127.0.0.1", self.port)
        self.siren.subscribe("site/siren", 1)
        self.siren.loop_start()
        assert subscribed.wait(30)
        return self

    def __exit__(self, *_):
        self.siren.disconnect()
        self.process.terminate()
        self.process.wait()

    def _is_up(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0
