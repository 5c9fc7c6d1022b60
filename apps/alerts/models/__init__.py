from apps.alerts.models.alert import Alert, Entry
from apps.alerts.models.delivery import Channel, Contact, Delivery
from apps.alerts.models.rules import Mute, Route

__all__ = ["Alert", "Channel", "Contact", "Delivery", "Entry", "Mute", "Route"]
