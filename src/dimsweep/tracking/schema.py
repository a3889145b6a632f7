"""The version of MLflow's tables in a database, and an empty database to start a store from."""

import sqlite3
import tempfile
from contextlib import closing, suppress
from functools import cache
from importlib.metadata import version
from pathlib import Path
from shlex import quote

from dimsweep.disk import cache_folder, written_atomically
from dimsweep.errors import StoreError

# The tables that `SqlWriter` was written for, and the release of MLflow that is known to use them.
KNOWN_REVISION, KNOWN_RELEASE = "a8f7c2d654e9", "3.19."
REVISION_QUERY = "SELECT version_num FROM alembic_version"


def sqlite_uri(path: Path) -> str:
    """Escapes as little as it can: MLflow makes the folder that the URI spells, escapes and all."""
    text = path.as_posix()
    if "%" in text or "?" in text:
        if not version("sqlalchemy").startswith(("1.", "2.0.")):  # which take a path as it is
            text = text.replace("%", "%25").replace("?", "%3F")
        elif "?" in text:
            raise StoreError(f"A path with a ? needs SQLAlchemy 2.1. Upgrade it, or rename {path}.")
    return f"sqlite:///{text}"


@cache
def empty_database() -> bytes:
    """MLflow takes seconds to make one, so it is asked once for each of its releases."""
    kept = cache_folder() / "stores" / f"empty-mlflow-{version('mlflow')}.db"
    with suppress(OSError, sqlite3.Error):
        content = kept.read_bytes()
        _revision_of(content)  # a damaged copy is made again
        return content
    content = _built_by_mlflow()
    with suppress(OSError), written_atomically(kept) as file:  # the cache may be read-only
        file.write(content)
    return content


def _built_by_mlflow() -> bytes:
    from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore

    with tempfile.TemporaryDirectory(prefix="dimsweep-") as folder:
        path = Path(folder) / "empty.db"
        SqlAlchemyStore(sqlite_uri(path), path.parent.as_uri()).engine.dispose()
        return path.read_bytes()


def _revision_of(content: bytes) -> str:
    with closing(sqlite3.connect(":memory:")) as database:
        database.deserialize(content)
        return str(database.execute(REVISION_QUERY).fetchone()[0])


def check_revision(revision: str, address: str) -> None:
    """Raise unless the installed MLflow uses these tables. It would migrate others for good."""
    installed = version("mlflow")
    if installed.startswith(KNOWN_RELEASE):
        expected = KNOWN_REVISION
    else:
        expected = _revision_of(empty_database())
    if revision != expected:
        raise StoreError(
            f"The store {address} was made by another MLflow than the installed {installed}. If "
            f"that was an older one, back the store up and run: mlflow db upgrade {quote(address)} "
            "(the older one cannot open it afterwards). If it was a newer one, upgrade MLflow."
        )


def check_database(uri: str, address: str) -> None:
    """`check_revision` for a database server. One without MLflow's tables passes."""
    import sqlalchemy

    engine = sqlalchemy.create_engine(uri, poolclass=sqlalchemy.NullPool)
    with engine.connect() as connection:
        if sqlalchemy.inspect(connection).has_table("alembic_version"):
            check_revision(str(connection.exec_driver_sql(REVISION_QUERY).scalar()), address)
