"""HTML templates, in which users' text always stays text."""

from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from synth_eval_spark.display import figures
from synth_eval_spark.display.options import without_options
from synth_eval_spark.errors import printable


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("synth_eval_spark", "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        # Control characters and text that reverses the line are spelled out. Markup is a subclass, and is left alone.
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
    environment.globals |= {"figures": figures}
    environment.filters |= {"figure": figures.figure, "thousands": "{:,}".format, "without_options": without_options}
    return environment


def render(template: str, **context: Any) -> Markup:
    """`template` is a path within the package."""
    return Markup(_environment().get_template(template).render(**context))
