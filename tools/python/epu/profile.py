"""Where the cycles of some launches went."""

import html
import os
from dataclasses import dataclass, field
from typing import Any

from .errors import Error
from .files import write_text
from .settings import Path


@dataclass(repr=False)
class Profile:
    """It prints as `--profile` does, and a notebook shows it as the page of `--report`."""

    __module__ = "epu"

    text: str = "No kernel ran, so there is no profile.\n"
    html: str = ""
    trace: str = ""
    """The JSON of `--trace`, which Perfetto opens."""
    data: dict[str, Any] = field(default_factory=dict)
    """Every figure, under the keys of `--profile-json`."""
    result: Any = field(default=None, compare=False)
    """What the kernel gave, if this came from `Kernel.profile`."""

    def save(self, path: Path) -> None:
        """Writes the report to .html, the trace to .json or .json.gz, or the text to .txt."""
        name = os.fspath(path).lower()
        forms = {".html": self.html, ".json": self.trace, ".txt": self.text}
        ending = os.path.splitext(name.removesuffix(".gz"))[1]
        if ending not in forms:
            raise Error(f"{path}: a profile is saved as .html, .json, .json.gz or .txt")
        if not self.html:
            raise Error("no kernel ran, so there is no profile")
        write_text(path, forms[ending])

    def __repr__(self) -> str:
        return self.text

    def _repr_html_(self) -> str | None:
        if not self.html:
            return None
        # A frame keeps the report's styles and the notebook's apart. Without a base, a link to one
        # of its lines would lead to the notebook's own address.
        page = self.html.replace("<head>", "<head><base href='about:srcdoc'>", 1)
        style = "width:100%;height:720px;border:0;resize:vertical"
        return f'<iframe title="EPU profile" srcdoc="{html.escape(page)}" style="{style}"></iframe>'
