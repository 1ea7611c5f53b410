"""Real PostgreSQL and S3 servers, which listen on loopback only and report to nobody."""

import glob
import json
import os
import secrets
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import pytest

from support.machine import program

PASSWORD = "pass-w0rd-of-tests"
S3_KEY, S3_SECRET, BUCKET = "tests", "secret-of-tests", "team"


def free_ports(count):
    with ExitStack() as held:
        return [held.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in range(count)]


def wait_for(is_ready, what, seconds=90):
    deadline = time.monotonic() + seconds
    while not is_ready():
        assert time.monotonic() < deadline, f"{what} took over {seconds} s"
        time.sleep(0.02)


def _require_extra():
    for name in ("psycopg", "obstore"):
        pytest.importorskip(name, reason=f"{name} is missing: pip install 'tfp-cas[postgres]'")


def postgres_program(name):
    """Debian keeps the server's programs off PATH."""
    return next(iter(sorted(glob.glob(f"/usr/lib/postgresql/*/bin/{name}"))), None) or program(name, "postgresql")


def _remove_folders_of_killed_runs():
    """They cannot be in pytest's own folder, which PostgreSQL's user may not enter."""
    for folder in Path(tempfile.gettempdir()).glob("tfp-cas-server-[0-9]*-*"):
        try:
            os.kill(int(folder.name.split("-")[3]), 0)
        except ProcessLookupError:
            shutil.rmtree(folder, ignore_errors=True)
        except (PermissionError, ValueError):
            pass


class _Server:
    def __init__(self):
        _require_extra()
        _remove_folders_of_killed_runs()
        self.folder = Path(tempfile.mkdtemp(prefix=f"tfp-cas-server-{os.getpid()}-"))
        self.process = None

    def __enter__(self):
        try:
            self._set_up()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self.folder)

    def _launch(self, command, is_ready, **options):
        # The server ends with this process, even one that is killed.
        tied = ["setpriv", "--pdeathsig", self._stop_signal.name[3:]] if shutil.which("setpriv") else []
        with (self.folder / "log").open("a") as log:
            self.process = subprocess.Popen([*tied, *command], stdout=log, stderr=log, cwd=self.folder, **options)

        def is_up():
            assert self.process.poll() is None, (self.folder / "log").read_text()[-3000:]
            return is_ready()

        wait_for(is_up, f"Starting {command[0]}")

    def stop(self):
        """At once, as in a crash."""
        if self.process:
            self.process.send_signal(self._stop_signal)
            self.process.wait()


class Postgres(_Server):
    """Its databases sort text by an English locale, and belong to `team`, who is no superuser."""

    _stop_signal = signal.SIGQUIT

    def __init__(self, *settings, durable=False):
        self._programs = Path(postgres_program("initdb")).parent
        super().__init__()
        [self.port] = free_ports(1)
        self._settings = [f"fsync={'on' if durable else 'off'}", *settings]
        # PostgreSQL refuses to run as root.
        self._user = {"user": "postgres", "group": "postgres", "extra_groups": []} if os.geteuid() == 0 else {}

    def _set_up(self):
        (self.folder / "password").write_text(PASSWORD)
        if self._user:
            shutil.chown(self.folder, "postgres")
        options = "-D data -U admin --pwfile password -A password -E UTF8 --no-sync --locale C"
        command = [self._programs / "initdb", *options.split(), "--locale-provider", "icu", "--icu-locale", "en"]
        subprocess.run(command, cwd=self.folder, check=True, capture_output=True, **self._user)
        self.start()
        # A password that is quick to check, since tests connect thousands of times.
        self.administer(f"SET password_encryption = md5; CREATE ROLE team LOGIN CREATEDB PASSWORD '{PASSWORD}'")

    def start(self):
        import psycopg

        def is_ready():
            with suppress(psycopg.OperationalError):
                return self.administer("SELECT 1")

        settings = [f"port={self.port}", "listen_addresses=127.0.0.1", "unix_socket_directories=", *self._settings]
        command = [self._programs / "postgres", "-D", "data", *(f"--{each}" for each in settings)]
        self._launch(command, is_ready, **self._user)

    @contextmanager
    def promoted_copy(self):
        """A second server, which was this one's standby until now."""
        copy = Postgres()
        try:
            if self._user:
                shutil.chown(copy.folder, "postgres")
            options = ["-d", self.url("postgres", "admin"), "-D", "data", "--checkpoint=fast", "--no-sync", "-R"]
            subprocess.run([self._programs / "pg_basebackup", *options], cwd=copy.folder, check=True, **self._user)
            copy.start()
            assert copy.administer("SELECT pg_promote()") == [(True,)]
            yield copy
        finally:
            copy.__exit__()

    def url(self, database, user="team"):
        return f"postgresql://{user}:{PASSWORD}@127.0.0.1:{self.port}/{database}"

    def administer(self, statement, database="postgres"):
        return sql_in(self.url(database, "admin"), statement)

    def new_database(self):
        name = f"store_{secrets.token_hex(6)}"
        self.administer(f"CREATE DATABASE {name} OWNER team")
        return self.url(name)

    def drop(self, url):
        self.administer(f"DROP DATABASE IF EXISTS {url.rpartition('/')[2]} WITH (FORCE)")


def sql_in(url, statement, *parameters):
    """Run SQL without going through tfp-cas. Parameters are written as %s."""
    import psycopg

    with psycopg.connect(url, autocommit=True, options="-c search_path=tfp_cas") as connection:
        cursor = connection.execute(statement, parameters or None)
        return cursor.fetchall() if cursor.description else []


def s3_client(endpoint, prefix=None):
    """To look into the bucket without going through tfp-cas."""
    from obstore.store import S3Store

    keys = {"access_key_id": S3_KEY, "secret_access_key": S3_SECRET, "endpoint": endpoint}
    options = {"client_options": {"allow_http": True}, "retry_config": {"max_retries": 0}}
    return S3Store(BUCKET, prefix=prefix, config=keys, **options)


class S3(_Server):
    """SeaweedFS, with one bucket."""

    _stop_signal = signal.SIGKILL

    def __init__(self):
        if shutil.which("weed") is None:
            pytest.skip("weed is missing: micromamba install -c conda-forge seaweedfs")
        super().__init__()
        names = [f"-{part}.port{kind}" for part in ("s3", "master", "volume", "filer") for kind in ("", ".grpc")]
        self._ports = dict(zip(names, free_ports(len(names)), strict=True))
        self.port = self._ports["-s3.port"]
        self.endpoint = f"http://127.0.0.1:{self.port}"
        self.environment = {
            "TFP_CAS_OBJECTS": f"s3://{BUCKET}/stores",
            "AWS_ENDPOINT_URL": self.endpoint,
            "AWS_ACCESS_KEY_ID": S3_KEY,
            "AWS_SECRET_ACCESS_KEY": S3_SECRET,
        }

    def stop(self):
        super().stop()
        # It makes these whatever its options say.
        for name, port in self._ports.items():
            Path(f"/tmp/seaweedfs-{name[1:].partition('.')[0]}-grpc-{port}.sock").unlink(missing_ok=True)

    def _set_up(self):
        from obstore.exceptions import BaseError

        def is_ready():
            # An administrator's first write makes the bucket.
            with suppress(BaseError, OSError):
                return s3_client(self.endpoint).put("ready", b"ready")

        keys = {"accessKey": S3_KEY, "secretKey": S3_SECRET}
        identity = {"name": "tests", "credentials": [keys], "actions": ["Admin", "Read", "Write", "List"]}
        (self.folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
        options = (
            "server -s3 -dir=. -ip=127.0.0.1 -ip.bind=127.0.0.1 -master.telemetry=false -s3.port.iceberg=0 "
            "-s3.iam=false -s3.config=s3.json -filer.localSocket=filer.sock -s3.localSocket=s3.sock "
            "-master.raftHashicorp -master.electionTimeout=300ms -master.heartbeatInterval=100ms "
            "-volume.max=32 -master.volumeSizeLimitMB=1000 -volume.minFreeSpace=0"
        )
        ports = [f"{name}={port}" for name, port in self._ports.items()]
        self._launch(["weed", *options.split(), *ports], is_ready, env={"PATH": os.environ["PATH"]})
        # SeaweedFS 4.18 takes its first write, and then stalls or fails all others until it is 15 seconds old.
        wait_for(is_ready, "The second write to S3")
