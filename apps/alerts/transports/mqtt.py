"""A siren that listens to an MQTT broker."""

import select
from collections.abc import Callable
from typing import Any

from django import forms
from paho.mqtt.client import MQTT_ERR_SUCCESS, Client
from paho.mqtt.enums import CallbackAPIVersion

from apps.alerts.transports.contract import (
    Message,
    Receipt,
    SecretField,
    Settings,
    Transport,
    TransportError,
)
from apps.alerts.transports.fields import HostField, SirenForm


class Form(SirenForm):
    host = HostField(label="Broker")
    port = forms.IntegerField(min_value=1, max_value=65535, initial=1883)
    security = forms.ChoiceField(choices=[("none", "None"), ("tls", "TLS")], initial="none")
    user = forms.CharField(label="User name", max_length=100, required=False)
    password = SecretField(required=False, strip=False)
    topic = forms.RegexField(
        r"^[^#+$][^#+]*\Z",
        max_length=200,
        strip=True,
        help_text="Such as cmnd/siren/POWER",
        error_messages={"invalid": "A topic to send to has no # or +, and does not begin with $."},
    )
    on = forms.CharField(label="Message that turns it on", max_length=500, initial="ON")
    off = forms.CharField(label="Message that turns it off", max_length=500, initial="OFF")
    field_order = ["host", "port", "security", "user", "password", "topic", "on", "off"]


def send(settings: Settings, message: Message) -> Receipt:
    """Nothing is retained, or a siren that restarts would sound for an old alarm."""
    client, answers = Client(CallbackAPIVersion.VERSION2), list[Any]()
    client.on_connect = lambda _client, _data, _flags, reason, _: answers.append(reason)
    if settings["user"]:
        client.username_pw_set(settings["user"], settings["password"])
    if settings["security"] == "tls":
        client.tls_set()
    client.connect(settings["host"], settings["port"])
    try:
        _until(client, lambda: bool(answers))
        if answers[0].is_failure:
            is_permanent = answers[0] != "Server unavailable"
            raise TransportError(f"The broker refused: {answers[0]}.", is_permanent)
        payload = settings["off" if message.event == "off" else "on"]
        _until(client, client.publish(settings["topic"], payload, qos=1).is_published)
    finally:
        client.disconnect()
    return Receipt(is_delivered=False)


def _until(client: Client, is_done: Callable[[], bool]) -> None:
    """paho's own loop opens a socket to itself on loopback, which the address policy refuses."""
    while not is_done():
        select.select(list(filter(None, [client.socket()])), [], [], 0.05)
        if (client.loop_write() or client.loop_read()) != MQTT_ERR_SUCCESS and not is_done():
            raise TransportError("The broker hung up, or does not speak MQTT.")


TRANSPORT = Transport(
    "Siren by MQTT",
    "Publishes on and off to a broker on the site. It needs no internet.",
    "siren",
    Form,
    send,
    lambda settings: f"mqtt://{settings['host']}:{settings['port']}",
    lambda settings: [settings["host"]],
)
