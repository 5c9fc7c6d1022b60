"""Every setting that an operator can change is listed in docs/settings.md."""

from importlib.resources import files
from ipaddress import ip_network
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import environ

from siteportal import datadir, logs

env = environ.Env()
BASE_DIR = Path(__file__).resolve().parent.parent
DATA_DIR = datadir.chosen()
MEDIA_ROOT = DATA_DIR / "files"
SECRET_KEY = env.str("SITEPORTAL_SECRET_KEY", "") or datadir.remembered(DATA_DIR, "secret-key")

# `siteportal up` writes both files at each start, so that every process agrees on them.
PUBLIC_URL = (
    env.str("SITEPORTAL_PUBLIC_URL", "").rstrip("/")
    or datadir.remembered(DATA_DIR, "public-url")
    or "http://127.0.0.1:8000"
)
ALLOWED_HOSTS = ["localhost", "127.0.0.1", urlsplit(PUBLIC_URL).hostname or ""]
ALLOWED_HOSTS += datadir.remembered(DATA_DIR, "hosts").split()
OWN_AUTHORITY = env.str("SITEPORTAL_OWN_AUTHORITY", "")
CSRF_TRUSTED_ORIGINS = [PUBLIC_URL]
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = urlsplit(PUBLIC_URL).scheme == "https"
# Browsers keep a secure cookie from being replaced over plain HTTP, so each has its own name.
SESSION_COOKIE_NAME = "__Secure-session" if SESSION_COOKIE_SECURE else "sessionid"
CSRF_COOKIE_NAME = "__Secure-csrf" if SESSION_COOKIE_SECURE else "csrftoken"
SECURE_HSTS_SECONDS, SECURE_HSTS_INCLUDE_SUBDOMAINS = 365 * 86400, True
SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE
# To be preloaded is for a domain's owner to choose.
SILENCED_SYSTEM_CHECKS = ["security.W021"]
ALLAUTH_TRUSTED_PROXY_COUNT = env.int("SITEPORTAL_PROXIES", 0)
if ALLAUTH_TRUSTED_PROXY_COUNT:
    SECURE_PROXY_SSL_HEADER = "HTTP_X_FORWARDED_PROTO", "https"
REQUESTS_A_MINUTE = env.int("SITEPORTAL_REQUESTS_A_MINUTE", 6000)
METRICS_TOKEN = env.str("SITEPORTAL_METRICS_TOKEN", "")

DATABASE_URL, REDIS_URL = env.str("DATABASE_URL", ""), env.str("REDIS_URL", "")
S3_URL = env.str("SITEPORTAL_S3_URL", "")
S3_TRIES = 2  # a camera or a page must not wait on it

CHUNK_BYTES = 8 * 2**20
DATA_UPLOAD_MAX_MEMORY_SIZE = CHUNK_BYTES
SPARE_DISK_BYTES = env.int("SITEPORTAL_SPARE_DISK_MB", 1000) * 10**6

ALLOW_PRIVATE_NETWORKS = env.bool("SITEPORTAL_ALLOW_PRIVATE_NETWORKS", True)
ALLOWED_NETWORKS = [
    str(ip_network(n.strip())) for n in env.list("SITEPORTAL_ALLOWED_NETWORKS", default=[])
]
TWILIO_URL = env.str("SITEPORTAL_TWILIO_URL", "https://api.twilio.com").rstrip("/")
# What each worker of the live queue also runs, every few seconds.
SWEEPS = [
    "apps.uptime.downtime.sweep",
    "apps.zones.unwatched.sweep",
    "apps.permits.reminders.sweep",
    "apps.overview.daily.mailing.sweep",
    "apps.overview.demo.site.sweep",
    "apps.inspections.filming.sweep",
    "apps.crews.streaming.sweep",
    "apps.crews.alerting.sweep",
]

INSTALLED_APPS = [
    "apps.overview",
    "apps.operations",
    "apps.retention",
    "apps.plans",
    "apps.teaching",
    "apps.uptime",
    "apps.activity",
    "apps.inspections",
    "apps.toolmaps",
    "apps.zones",
    "apps.cameras",
    "apps.crews",
    "apps.permits",
    "apps.recordings",
    "apps.alerts",
    "apps.jobs",
    "apps.live",
    "apps.projects",
    "apps.accounts",
    "apps.web",
    "apps.files",
    "allauth",
    "allauth.account",
    "allauth.mfa",
    "django_filters",
    "django_htmx",
    "drf_spectacular",
    "lucide",
    "rest_framework",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django.forms",
]
MIDDLEWARE = [
    "apps.operations.probes.first",
    "apps.web.security.no_hsts_on_localhost",
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "django.middleware.csp.ContentSecurityPolicyMiddleware",
    "apps.web.outages.few_at_once",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    "allauth.account.middleware.AccountMiddleware",
    "apps.projects.gate.gate",
]
ROOT_URLCONF = "siteportal.urls"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [BASE_DIR / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "builtins": [
                "apps.web.templatetags.ui",
                "django.templatetags.static",
            ],
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "apps.overview.frame.frame",
            ],
        },
    }
]
FORM_RENDERER = "apps.web.forms.Renderer"
STATIC_URL = "/static/"
STATICFILES_DIRS = [BASE_DIR / "static", ("plotly", str(files("plotly") / "package_data"))]
WHITENOISE_USE_FINDERS = True
SECURE_CSP = {
    "default-src": ["'self'"],
    "img-src": ["'self'", "data:"],
    "style-src": [
        "'self'",
        # Plotly adds two: an empty one that it fills through the CSSOM, and one for its maps.
        "'sha256-47DEQpj8HBSa+/TImW+5JCeuQeRkm5NMpJWZG3hSuFU='",
        "'sha256-+T/hjl2XrgJTzSRmeB5fsPRFBPiVBrjXputZE8EKXwg='",
    ],
    "object-src": ["'none'"],
    "base-uri": ["'none'"],
    "form-action": ["'self'"],
    "frame-ancestors": ["'none'"],
}

DATABASES: dict[str, dict[str, Any]] = {
    "default": {
        "ENGINE": "django.db.backends.sqlite3",
        "NAME": DATA_DIR / datadir.DATABASE,
        "OPTIONS": {
            "transaction_mode": "IMMEDIATE",
            "timeout": 30,
            "init_command": "PRAGMA journal_mode=WAL; PRAGMA secure_delete=ON",
        },
    }
}
if DATABASE_URL:
    DATABASES["default"] = env.db_url_config(DATABASE_URL, "siteportal.postgres")
    DATABASES["default"]["OPTIONS"] = {
        "connect_timeout": 5,
        "tcp_user_timeout": 15_000,
        "keepalives_idle": 10,
        # A process that hangs must not keep its project's turn.
        "options": "-c idle_in_transaction_session_timeout=60s",
    } | DATABASES["default"].get("OPTIONS", {})
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
CACHES: dict[str, dict[str, Any]] = {
    "default": {  # holds rate limits, and who is present
        "BACKEND": "django.core.cache.backends.locmem.LocMemCache",
        "OPTIONS": {"MAX_ENTRIES": 100_000},
    }
}
LANGUAGE_CODE = "en-gb"
TIME_ZONE = "UTC"

AUTH_USER_MODEL = "accounts.User"
AUTHENTICATION_BACKENDS = ["allauth.account.auth_backends.AuthenticationBackend"]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("MinimumLength", "CommonPassword", "NumericPassword")
]
LOGIN_URL = LOGOUT_REDIRECT_URL = "account_login"
LOGIN_REDIRECT_URL = "home"
ACCOUNT_ADAPTER = "apps.accounts.adapter.Adapter"
ACCOUNT_LOGIN_METHODS = {"email"}
ACCOUNT_SIGNUP_FIELDS = ["email*", "password1*"]
ACCOUNT_USER_MODEL_USERNAME_FIELD = None
ACCOUNT_EMAIL_VERIFICATION = "none"  # an account comes only from an invitation
ACCOUNT_EMAIL_UNKNOWN_ACCOUNTS = False
ACCOUNT_EMAIL_SUBJECT_PREFIX = ""
ACCOUNT_SESSION_REMEMBER = True
ACCOUNT_REAUTHENTICATION_METHODS = {"password", "mfa"}
MFA_ADAPTER = "apps.accounts.adapter.SecondFactorAdapter"
MFA_SUPPORTED_TYPES = ["totp", "recovery_codes"]
MFA_TOTP_ISSUER, MFA_TOTP_TOLERANCE = "SitePortal", 1

HAS_MAIL = bool(env.str("SITEPORTAL_EMAIL_URL", ""))
_mail = env.email_url_config(env.str("SITEPORTAL_EMAIL_URL", "") or "dummymail://")
_server = {
    "host": _mail["EMAIL_HOST"],
    "port": _mail["EMAIL_PORT"],
    "username": _mail["EMAIL_HOST_USER"],
    "password": _mail["EMAIL_HOST_PASSWORD"],
    "use_tls": _mail.get("EMAIL_USE_TLS"),
    "use_ssl": _mail.get("EMAIL_USE_SSL"),
    "timeout": 10,
}
MAILERS = {
    "default": {
        "BACKEND": _mail["EMAIL_BACKEND"] if HAS_MAIL else "apps.web.mail.NoServer",
        "OPTIONS": _server if _server["host"] else {},
    }
}
DEFAULT_FROM_EMAIL = env.str("SITEPORTAL_EMAIL_FROM", "siteportal@localhost")

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [
        "apps.web.authentication.BearerAuthentication",
        "apps.web.authentication.CookieAuthentication",
    ],
    "DEFAULT_PERMISSION_CLASSES": [],  # apps.projects.gate has decided before a view runs
    "DEFAULT_PARSER_CLASSES": ["rest_framework.parsers.JSONParser"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_FILTER_BACKENDS": ["django_filters.rest_framework.DjangoFilterBackend"],
    "DEFAULT_PAGINATION_CLASS": "apps.web.api.Pages",
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
    "DEFAULT_CONTENT_NEGOTIATION_CLASS": "apps.web.negotiation.AnyAccept",
    "DEFAULT_METADATA_CLASS": None,
    "EXCEPTION_HANDLER": "apps.web.errors.handle",
}
SPECTACULAR_SETTINGS = {
    "TITLE": "SitePortal",
    "VERSION": "1",
    "SERVE_INCLUDE_SCHEMA": False,
    "COMPONENT_SPLIT_REQUEST": True,
    "SCHEMA_PATH_PREFIX": r"/api/v1(/orgs/\{org\}/projects/\{project\}(?=/.))?",
    "POSTPROCESSING_HOOKS": [
        "drf_spectacular.hooks.postprocess_schema_enums",
        "apps.web.schema.with_refusals",
    ],
    "ENUM_NAME_OVERRIDES": {
        "AlertState": "apps.alerts.models.Alert.State",
        "CameraState": "apps.cameras.models.Camera.State",
        "DeliveryState": "apps.alerts.models.Delivery.State",
        "PermitState": "apps.permits.models.Permit.State",
        "Severity": "apps.alerts.kinds.Severity",
        "Answer": ["acknowledged", "resolved", "wrong"],
        "RoutedKind": "apps.alerts.kinds.ROUTED",
        "InspectionState": "apps.inspections.models.Inspection.State",
        "Verdict": "apps.inspections.models.inspection.Outcome",
        "InspectorsDecision": "apps.inspections.models.Inspection.DECISIONS",
        "DecisionEnum": "apps.recordings.models.Span.Decision",
        "ExampleState": "apps.teaching.models.Example.State",
        "ParcelState": "apps.teaching.models.Parcel.State",
        "Sense": "apps.teaching.subjects.CHOICES",
        "JobState": "apps.jobs.models.Job.State",
        "Role": "apps.projects.roles.Role",
    },
}

CELERY_BROKER_URL = "filesystem://localhost"
CELERY_BROKER_TRANSPORT: str | None = "siteportal.transport:Transport"
CELERY_BROKER_TRANSPORT_OPTIONS: dict[str, Any] = {
    "data_folder_in": str(DATA_DIR / "queue"),
    "data_folder_out": str(DATA_DIR / "queue"),
    "control_folder": str(DATA_DIR / "queue" / "control"),
    "polling_interval": 0.05,
}
if REDIS_URL:
    CACHES["default"] = {"BACKEND": "siteportal.cache.Cache", "LOCATION": REDIS_URL}
    CELERY_BROKER_URL, CELERY_BROKER_TRANSPORT = REDIS_URL, None
    CELERY_BROKER_TRANSPORT_OPTIONS = {
        "socket_connect_timeout": 1,
        "socket_timeout": 5,
        "max_retries": 0,
    }
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
CELERY_WORKER_PREFETCH_MULTIPLIER = 1
CELERY_TASK_IGNORE_RESULT = True
CELERY_WORKER_ENABLE_REMOTE_CONTROL = False
CELERY_WORKER_HIJACK_ROOT_LOGGER = False

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {
        "plain": {"()": "siteportal.logs.Plain"},
        "json": {"()": "siteportal.logs.Json"},
    },
    "handlers": {
        "console": {
            "class": "logging.StreamHandler",
            "formatter": "json"
            if env.bool("SITEPORTAL_JSON_LOGS", bool(DATABASE_URL))
            else "plain",
            "filters": [logs.is_worth_keeping],
        }
    },
    "root": {"handlers": ["console"], "level": "WARNING"},
    "loggers": {
        "django": {"handlers": [], "level": "WARNING"},
        "django.request": {"level": "ERROR"},
    },
}
