from django.urls import path

from apps.alerts.api import alerts, sending
from apps.alerts.api import rules as rules_api
from apps.alerts.views import channels, inbox, reach, rules
from apps.web.api import routes

project_pages = [
    path("alerts/", inbox.inbox, name="alerts"),
    path("alerts/banner/", inbox.banner, name="alert-banner"),
    path("alerts/<int:pk>/", inbox.detail, name="alert"),
    path("alerts/<int:pk>/mute/", rules.new_mute, name="mute-like"),
    path("alerts/reach/", reach.who, name="reach"),
    path("alerts/contacts/<int:pk>/", reach.contact, name="contact"),
    path("alerts/contacts/<int:pk>/test/", reach.test, name="contact-test"),
    path("alerts/deliveries/", reach.deliveries, name="deliveries"),
    path("alerts/mutes/", rules.all_mutes, name="mutes"),
    path("alerts/mutes/new/", rules.new_mute, name="mute-new"),
    path("alerts/mutes/<int:pk>/end/", rules.end_mute, name="mute-end"),
    path("settings/channels/", channels.overview, name="channels"),
    path("settings/channels/new/<slug:transport>/", channels.new, name="channel-new"),
    path("settings/channels/<int:pk>/", channels.detail, name="channel"),
    path("settings/channels/<int:pk>/test/", channels.test, name="channel-test"),
    path("settings/channels/<int:pk>/delete/", channels.delete, name="channel-delete"),
    path("settings/routes/", rules.rules, name="routes"),
    path("settings/routes/new/", rules.rule, name="route-new"),
    path("settings/routes/<int:pk>/", rules.rule, name="route"),
    path("settings/routes/<int:pk>/up/", rules.move_rule, name="route-up"),
    path("settings/routes/<int:pk>/delete/", rules.delete_rule, name="route-delete"),
]
project_api = [
    path("reach/", sending.WhoWouldHear.as_view(), name="api-reach"),
    path("contacts/<int:pk>/", sending.OneContact.as_view(), name="api-contact"),
    *routes(
        alerts=alerts.Alerts,
        channels=sending.Channels,
        deliveries=sending.Deliveries,
        mutes=rules_api.Mutes,
        routes=rules_api.Routes,
    ),
]
