"""The HTML templates in ``assets``. Whatever is put into one is escaped."""

from typing import Any

import jinja2

from phenogym.settings import ASSETS

_templates = jinja2.Environment(loader=jinja2.FileSystemLoader(ASSETS), autoescape=True)


def rendered(name: str, **values: Any) -> str:
    return _templates.get_template(name).render(values)
