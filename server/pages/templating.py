"""The Jinja environment, and the filters that put a report's values into words."""

import json
import re
from collections.abc import Mapping
from functools import cache
from typing import Any
from urllib.parse import quote

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from ...reconcile import counted, parse_time
from ..diff_page.escaping import escaped
from .assets import asset_url
from .markdown import render_markdown, without_title


def render(template: str, values: Mapping[str, Any]) -> str:
    return _environment().get_template(f"{template}.html.j2").render(values)


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.globals["asset"] = asset_url
    environment.filters.update(
        counted=counted,
        markdown=render_markdown,
        pretty_json=lambda value: json.dumps(value, indent=2, ensure_ascii=False),
        score=lambda score: "" if score is None else f"{score:.12g}",
        segment=lambda text: quote(text, safe="@"),
        time=_time,
        visible=escaped,
        with_code=_with_code,
        without_title=without_title,
    )
    return environment


def _time(stamp: str) -> Markup:
    """In UTC. The page's script adds the time in the reader's zone."""
    moment = parse_time(stamp)
    return Markup('<time datetime="{}"><span>{}</span></time>').format(stamp, f"{moment:%Y-%m-%d %H:%M} UTC")


def _with_code(message: str) -> Markup:
    """Messages put commands between backticks."""
    return Markup(re.sub("`([^`]+)`", r"<code>\1</code>", str(escape(escaped(message)))))
