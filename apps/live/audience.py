"""Who is behind each socket, and in which projects. A thousand sockets cost a few queries."""

import asyncio
from collections.abc import Collection
from dataclasses import dataclass

from asgiref.sync import sync_to_async
from django.contrib.auth import HASH_SESSION_KEY, SESSION_KEY
from django.contrib.sessions.models import Session
from django.utils import timezone
from django.utils.crypto import constant_time_compare

from apps.accounts.models import PersonalToken, User
from apps.projects import tenancy
from apps.projects.models import Project

_GATHERS_S = 0.02


@dataclass(frozen=True)
class Pass:
    """One of the two."""

    session_key: str = ""
    token_digest: str = ""


@dataclass(frozen=True)
class Holder:
    user_id: int
    projects: list[Project]


_rounds: dict[asyncio.AbstractEventLoop, tuple[set[Pass], asyncio.Task[dict[Pass, Holder]]]] = {}


async def holder_of(shown: Pass) -> Holder | None:
    """Those who ask at about the same time are looked up together."""
    if (loop := asyncio.get_running_loop()) not in _rounds:
        _rounds[loop] = set(), asyncio.create_task(_round())
    passes, answers = _rounds[loop]
    passes.add(shown)
    return (await asyncio.shield(answers)).get(shown)


async def _round() -> dict[Pass, Holder]:
    await asyncio.sleep(_GATHERS_S)
    return await sync_to_async(_holders)(_rounds.pop(asyncio.get_running_loop())[0])


def _holders(passes: Collection[Pass]) -> dict[Pass, Holder]:
    keys, digests = [x.session_key for x in passes], [x.token_digest for x in passes]
    sessions = Session.objects.filter(pk__in=keys, expire_date__gt=timezone.now())
    logins = {each.pk: each.get_decoded() for each in sessions}
    owners = {Pass(key): int(login.get(SESSION_KEY, 0)) for key, login in logins.items()}
    tokens = PersonalToken.objects.filter(digest__in=digests).values_list("digest", "user")
    owners |= {Pass(token_digest=digest): pk for digest, pk in tokens}
    users = User.objects.filter(is_active=True).in_bulk(set(owners.values()))
    projects = tenancy.projects_of_each(users)

    def is_current(shown: Pass, user: User) -> bool:
        """A new password ends a login."""
        said = logins.get(shown.session_key, {}).get(HASH_SESSION_KEY, "")
        return bool(shown.token_digest) or constant_time_compare(said, user.get_session_auth_hash())

    return {
        shown: Holder(pk, projects[pk])
        for shown, pk in owners.items()
        if pk in users and is_current(shown, users[pk])
    }
