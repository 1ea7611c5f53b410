"""A store in a PostgreSQL database, with its large objects there or in S3. It needs the `postgres` extra."""

from importlib.util import find_spec

from ..errors import usage_error

if not (find_spec("psycopg") and find_spec("obstore")):
    raise usage_error("A store in PostgreSQL needs more packages. Run: pip install 'tfp-cas[postgres]'")
