"""Stores fifty sites in the portal that the settings name, and prints its people's logins."""

import json
from typing import Any

import numpy as np

ORGANISATIONS, PROJECTS_EACH, PEOPLE_EACH = 10, 5, 20
DAYS, SPANS_A_DAY, SHIFT_S, FIRST_TS = 20, 1000, 10 * 3600, 1_780_300_800
CSRF = "a" * 32


def people_of(project: Any) -> list[dict[str, str]]:
    from django.contrib import auth
    from django.contrib.sessions.backends.db import SessionStore

    from apps.accounts.models import Member, User
    from apps.projects.models import Assignment

    people, where = [], {"pages": project.url("overview"), "api": project.url("api-project")}
    for number in range(PEOPLE_EACH):
        user = User.objects.create(email=f"{number}@site-{project.pk}.example")
        member = Member.objects.create(organisation=project.organisation, user=user)
        Assignment.objects.create(project=project, member=member, roles=["supervisor"])
        (session := SessionStore()).update(
            {
                auth.SESSION_KEY: str(user.pk),
                auth.BACKEND_SESSION_KEY: "allauth.account.auth_backends.AuthenticationBackend",
                auth.HASH_SESSION_KEY: user.get_session_auth_hash(),
            }
        )
        session.create()
        people.append(where | {"cookie": f"sessionid={session.session_key}; csrftoken={CSRF}"})
    return people


def record(project: Any, rng: np.random.Generator) -> None:
    from apps.recordings import senses
    from apps.recordings.models import Coverage, Recording, Span

    labels = senses.labels("sound")
    for first in range(FIRST_TS, FIRST_TS + DAYS * 86400, 86400):
        day = Recording.objects.create(
            project=project, name="day.wav", start_ts=first, duration_s=SHIFT_S
        )
        Coverage.objects.create(
            project=project, recording=day, start_ts=first, end_ts=first + SHIFT_S
        )
        starts = first + rng.uniform(0, SHIFT_S - 30, SPANS_A_DAY)
        found = zip(
            rng.choice(labels, SPANS_A_DAY).tolist(),
            starts.tolist(),
            (starts + rng.uniform(1, 30, SPANS_A_DAY)).tolist(),
            strict=True,
        )
        Span.objects.bulk_create(
            Span(project_id=project.pk, recording_id=day.pk, label=label, start_ts=a, end_ts=b)
            for label, a, b in found
        )


def main() -> None:
    from siteportal import datadir, launcher

    launcher.load_django(datadir.chosen())
    from django.db import connection

    from apps.accounts import services as accounts
    from apps.projects.models import Project
    from apps.projects.tenancy import inside

    people, rng = [], np.random.default_rng(0)
    for organisation in (accounts.create_organisation(f"Firm {n}") for n in range(ORGANISATIONS)):
        for number in range(PROJECTS_EACH):
            named = {"name": f"Site {number}", "slug": f"site-{number}", "time_zone": "UTC"}
            with inside(project := Project.objects.create(organisation=organisation, **named)):
                record(project, rng)
                people += people_of(project)
    connection.cursor().execute("ANALYZE")
    print(json.dumps(people))


if __name__ == "__main__":
    main()
