"""The ASGI application: pages, the API and the WebSocket."""

import warnings

from channels.routing import ProtocolTypeRouter, URLRouter
from django.core.asgi import get_asgi_application

import siteportal.celery  # noqa: F401  (chooses the settings, and is where jobs are sent)

# WhiteNoise reads a static file whole, which is fine at their size.
warnings.filterwarnings("ignore", "StreamingHttpResponse must consume synchronous")

http = get_asgi_application()

from siteportal.urls import sockets  # noqa: E402  (needs the apps loaded)

application = ProtocolTypeRouter({"http": http, "websocket": URLRouter(sockets)})
