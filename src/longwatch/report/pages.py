"""What the report and the review page share: templates, styles and the classes' colours."""

from functools import cache
from pathlib import Path

import jinja2

from longwatch.wording import clock, counted, lasting, printable

TEMPLATES = Path(__file__).with_name("templates")
COLOURS = (
    *("#3b7ddd", "#ef8a17", "#25a566", "#a25ddc", "#14a8bd"),
    *("#e0609f", "#9a9f1c", "#a9744f", "#6470c4", "#6b8f8a"),
)
"""Told apart on light and dark pages. Red is kept for what could not be read."""


def colour_of(class_number: int) -> str:
    return COLOURS[class_number % len(COLOURS)]


def render(template: str, **values: object) -> str:
    return _environment().get_template(template).render(values)


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(TEMPLATES),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(clock=clock, counted=counted, lasting=lasting, printable=printable)
    return environment
