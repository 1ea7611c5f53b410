"""One request for a page, and what a view or a form's action may answer."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from shutil import copyfileobj
from tempfile import TemporaryDirectory
from typing import Any
from urllib.parse import quote, urlencode

from starlette.datastructures import FormData, UploadFile
from starlette.requests import Request

from ...reconcile import Registry, Report, TfpCasError, ViewerReport, quoted, usage_error
from .entrance import Entrance


@dataclass
class Page:
    """The JSON twin is the first of the `reports`, with each of the others under its name."""

    template: str
    reports: Mapping[str, Report]
    # For the template alone.
    values: Mapping[str, Any] = field(default_factory=dict)
    # Another origin that this page's forms may lead to.
    form_target: str | None = None


@dataclass
class Redirect:
    """What an action answers once it has succeeded. The next page shows the `notice`."""

    location: str
    notice: str | None = None
    # A new value for the session's cookie. An empty one removes it.
    session: str | None = None


@dataclass
class Visit:
    request: Request
    entrance: Entrance
    registry: Registry
    viewer: ViewerReport
    # What the session's cookie holds, if it is valid.
    session: str | None
    form: FormData
    # Why the form was refused. The page is then drawn again, with what was typed.
    refusal: TfpCasError | None = None

    @property
    def path(self) -> str:
        # With two slashes in front, a link to it would lead to another site.
        return "/" + quote(self.request.scope["path"].lstrip("/"), safe="/@")

    def query(self, name: str) -> str:
        return self.request.query_params.get(name, "").strip()

    def number(self, name: str) -> int | None:
        text = self.query(name)
        if text and not re.fullmatch("[0-9]{1,15}", text):
            raise usage_error(f"The address gives {quoted(text)} as `{name}`, which must be a whole number.")
        return int(text) if text else None

    def address(self, **changes: object) -> str:
        """This page's address, with these query parameters set. None removes one."""
        merged = {name: value for name, value in {**self.request.query_params, **changes}.items() if value}
        return f"{self.path}?{urlencode(merged)}" if merged else self.path

    def text(self, name: str) -> str:
        """A field of the form. Browsers send each line end as CR LF, whatever was typed."""
        value = self.form.get(name)
        return value.replace("\r\n", "\n") if isinstance(value, str) else ""

    def required(self, name: str) -> str:
        """A hidden field without which the action would not be held to what the page showed."""
        if value := self.text(name):
            return value
        raise usage_error(f"The form lacks its `{name}`, so nothing was done. Load the page again.")

    def typed(self, name: str, **identity: str) -> str:
        """What a field held, if the form that was refused is the one whose hidden fields have these values."""
        return self.text(name) if all(self.text(key) == value for key, value in identity.items()) else ""

    def back(self, notice: str) -> Redirect:
        return Redirect(self.address(), notice)

    @contextmanager
    def files(self) -> Iterator[dict[str, Path]]:
        """The form's files by their field, each saved under the name that it was sent with."""
        with TemporaryDirectory(prefix="tfp-cas-") as folder:
            saved = {}
            for number, (name, sent) in enumerate(self.form.items()):
                if isinstance(sent, UploadFile) and sent.filename:
                    saved[name] = path = Path(folder, str(number), _plain_name(sent.filename))
                    path.parent.mkdir()
                    with path.open("wb") as file:
                        copyfileobj(sent.file, file)
            try:
                yield saved
            except TfpCasError as error:
                raise _without_folder(error, folder) from None


def _plain_name(sent: str) -> str:
    name = re.split(r"[/\\]", sent)[-1]
    if name in ("", ".", "..") or "\0" in name or len(name.encode()) > 255:
        raise usage_error(f"{quoted(sent)} cannot be a file's name. Rename the file, and choose it again.")
    return name


def _without_folder(error: TfpCasError, folder: str) -> TfpCasError:
    """The user knows a file by its own name, and not by where the server put it."""
    prefix = re.compile(rf"{re.escape(folder)}[/\\]\d+[/\\]")
    for finding in error.errors:
        finding.file = prefix.sub("", finding.file)
    return TfpCasError(error.code, prefix.sub("", error.message), **error.details)
