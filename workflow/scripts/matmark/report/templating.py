"""Filling the templates in report/templates/."""

import jinja2

from matmark.paths import TEMPLATES
from matmark.report import remarks
from matmark.results.table import as_markdown, markdown_text
from matmark.text import one_line, printable


def render(template: str, **values: object) -> str:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(TEMPLATES),
        autoescape=jinja2.select_autoescape(["html.j2"]),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {"printable": printable, "one_line": one_line}
    environment.filters |= {"text": markdown_text, "table": as_markdown}
    return environment.get_template(template).render(values, remarks=remarks)
