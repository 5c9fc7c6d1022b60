"""The design system's components and formats. Loaded in every template."""

from collections.abc import Iterable
from datetime import datetime
from fnmatch import fnmatch
from functools import cache
from typing import Any

import segno
from django import template
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils.html import format_html
from lucide.templatetags.lucide import lucide

from apps.web import times

register = template.Library()
register.filter("duration", times.in_words)
register.filter("briefly", times.briefly)
register.simple_tag(cache(lucide), name="lucide")  # which would build each icon's XML each time


@register.filter
def when(moment: float | datetime | None, pattern: str = "%a %-d %b %Y, %H:%M:%S %Z") -> str:
    if moment is None:
        return ""
    ts = moment.timestamp() if isinstance(moment, datetime) else moment
    return times.local(ts).strftime(pattern)


@register.filter
def clock(moment: float | datetime | None) -> str:
    return when(moment, "%H:%M:%S")


@register.filter
def spoken(label: str) -> str:
    """power_saw -> Power saw"""
    return label.replace("_", " ").capitalize()


@register.filter
def class_name(label: str) -> str:
    return "Nothing" if label == "background" else spoken(label)


@register.filter
def names(labels: Iterable[str]) -> str:
    return ", ".join(map(spoken, sorted(labels)))


@register.filter
def percent(share: float | None) -> str:
    return "" if share is None else f"{share:.0%}"


@register.simple_tag(takes_context=True)
def purl(context: template.Context, name: str, *args: Any) -> str:
    """A route within the project that the frame shows."""
    return reverse(name, args=[*context["project"].path, *args])


@register.simple_block_tag
def card(content: str, title: str = "", hint: str = "") -> str:
    return render_to_string("components/card.html", {"body": content, "title": title, "hint": hint})


@register.simple_block_tag
def table(content: str, *headings: str) -> str:
    return render_to_string("components/table.html", {"body": content, "headings": headings})


@register.simple_block_tag
def empty(content: str, icon: str, title: str) -> str:
    context = {"body": content, "icon": icon, "title": title}
    return render_to_string("components/empty.html", context)


@register.simple_block_tag
def dialog(content: str, name: str, title: str, open: Any = False) -> str:
    context = {"body": content, "name": name, "title": title, "open": open}
    return render_to_string("components/dialog.html", context)


@register.simple_tag
def badge(text: str, tone: str = "") -> str:
    return format_html('<span class="badge {}">{}</span>', tone, text)


@register.simple_tag
def activity(label: str) -> str:
    return format_html('<span class="activity" data-label="{}">{}</span>', label, spoken(label))


@register.inclusion_tag("components/button.html", takes_context=True)
def button(context: template.Context, text: str, url: str, **options: str) -> dict[str, Any]:
    """A form of one button. Options: `tone`, `confirm`, `value`, and `about` for screen readers."""
    return {"text": text, "url": url, "csrf_token": context.get("csrf_token"), **options}


@register.simple_tag
def live(name: str, kinds: str, url: str = "") -> str:
    """Attributes that make an element fetch itself again when one of these events arrives."""
    triggers = ", ".join(f"live:{kind} from:body" for kind in kinds.split())
    return format_html(
        'id="{0}" hx-get="{1}" hx-select="#{0}" hx-swap="outerHTML" hx-trigger="{2}"',
        name,
        url,
        triggers,
    )


@register.simple_tag
def qr(link: str) -> str:
    picture = segno.make_qr(link, error="m").svg_data_uri(scale=6, light="white")
    return format_html('<img class="qr" src="{}" alt="QR code of the link">', picture)


@register.inclusion_tag("components/navlink.html", takes_context=True)
def navlink(
    context: template.Context, name: str, text: str, icon: str = "", also: str = ""
) -> dict[str, Any]:
    """A link within the project, marked as current on its own page and on those that fit `also`."""
    match = context["request"].resolver_match
    is_current = match and any(fnmatch(match.url_name, each) for each in (name, *also.split()))
    return {"url": purl(context, name), "text": text, "icon": icon, "is_current": is_current}
