from apps.live import api
from apps.web.api import routes

project_api = routes(events=api.Events)
