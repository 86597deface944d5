"""The templates that ship in the package."""

from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined, Template

from .audit_text import brief
from .wording import clipped, place, plural, widths_of


def load_template(name: str, filters: dict[str, Any], **syntax: Any) -> Template:
    environment = Environment(
        loader=PackageLoader(__package__),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        **syntax,
    )
    environment.filters |= {"brief": brief, "clipped": clipped, "place": place, "plural": plural}
    environment.filters |= {"widths": widths_of, "number": "{:,}".format, **filters}
    return environment.get_template(name)
