import os
from pathlib import Path

import pytest

from support.services import PASSWORD, postgres_program


@pytest.fixture(autouse=True)
def services_of_page(request, isolated, monkeypatch, tmp_path_factory):
    """A page that asks for them finds PostgreSQL and S3 in its environment, as its reader is told to arrange."""
    page = getattr(request.node, "callspec", None) and request.node.callspec.params.get("page")
    if isinstance(page, Path) and "<!-- needs PostgreSQL and S3 -->" in page.read_text():
        postgres, s3 = request.getfixturevalue("postgres"), request.getfixturevalue("s3")
        settings = {"PGHOST": "127.0.0.1", "PGPORT": str(postgres.port), "PGUSER": "team", "PGPASSWORD": PASSWORD}
        settings["PATH"] = f"{Path(postgres_program('pg_dump')).parent}{os.pathsep}{os.environ['PATH']}"
        settings["XDG_CACHE_HOME"] = str(tmp_path_factory.mktemp("cache"))
        for name, value in (settings | s3.environment).items():
            monkeypatch.setenv(name, value)
