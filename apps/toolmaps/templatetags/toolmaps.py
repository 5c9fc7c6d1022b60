"""The exports' wording, for the pages."""

from django import template

from apps.toolmaps import wording

register = template.Library()
for _said in (
    wording.search,
    wording.hazard,
    wording.whereabouts,
    wording.mending,
    wording.walkway,
    wording.distance,
):
    register.filter(_said.__name__, _said)
