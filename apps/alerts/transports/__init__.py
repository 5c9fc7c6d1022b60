"""The ways out. Each is one file that fills in `contract.Transport`."""

from apps.alerts.transports import chat, email, mqtt, relay, sms, webhook

SMS, EMAIL = "sms", "email"
TRANSPORTS = {
    SMS: sms.TRANSPORT,
    EMAIL: email.TRANSPORT,
    "relay": relay.TRANSPORT,
    "mqtt": mqtt.TRANSPORT,
    "chat": chat.TRANSPORT,
    "webhook": webhook.TRANSPORT,
}
