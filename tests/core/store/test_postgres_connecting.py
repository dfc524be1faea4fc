"""The URLs that hosts hand out, and the pools that they put in front."""

import asyncio
import os
import shutil
import socket
import subprocess
import tempfile
from contextlib import asynccontextmanager, suppress
from pathlib import Path

import pytest
from yarl import URL

from tests.core.store.samples import add, eventually
from tests.docs import examples
from tests.postgres import Cluster, cluster, programs
from tests.processes import program, yourcall
from yourcall.errors import BadInput, Unavailable


@pytest.fixture
def folder():
    """One that a server can read though it runs as another user."""
    with tempfile.TemporaryDirectory() as name:
        Path(name).chmod(0o755)
        yield Path(name)


@pytest.mark.parametrize(
    "query",
    [
        "connect_timeout=10&channel_binding=prefer&gssencmode=disable&sslmode=prefer",
        "keepalives=1&keepalives_idle=30&keepalives_interval=5&keepalives_count=3&tcp_user_timeout=9000",
        "fallback_application_name=a%20b&client_encoding=auto&sslsni=1&sslcompression=0&connect_timeout=0",
        "hostaddr=127.0.0.1&target_session_attrs=read-write",
        "options=-csearch_path%3Dpublic%20-cwork_mem%3D8MB",
    ],
)
async def test_a_url_that_psql_takes_works(postgres, open_store, query):
    url = f"{postgres}?{query}"
    subprocess.run([programs() / "psql", "-Xc", "SELECT", url], check=True, capture_output=True)
    assert await add(await open_store(url))


async def test_the_manuals_url_for_a_schema_also_works_with_psql_and_pg_dump(postgres, open_store):
    (documented,) = (text for text in examples("settings.md", "text") if "search_path" in text)
    url = f"{postgres}?{documented.strip().partition('?')[2]}"
    subprocess.run([programs() / "psql", "-Xqc", "CREATE SCHEMA approvals", url], check=True)
    assert await add(await open_store(url))
    assert b"CREATE TABLE approvals.asks" in subprocess.check_output([programs() / "pg_dump", url])


@pytest.mark.parametrize(
    "query", ["gssencmode=require", "require_auth=md5", "channel_binding=x", "connect_timeout=x"]
)
async def test_what_cannot_be_honoured_is_refused_by_name(postgres, open_store, query):
    with pytest.raises(BadInput, match=query.partition("=")[0]):
        await open_store(f"{postgres}?{query}")


async def test_channel_binding_requires_a_verified_server(postgres, open_store, folder, monkeypatch):
    with pytest.raises(Unavailable, match="SSL"):
        await open_store(f"{postgres}?channel_binding=require")
    cert, key = folder / "cert.pem", folder / "key.pem"
    options = "-x509 -newkey rsa:2048 -nodes -subj /CN=db -addext subjectAltName=IP:127.0.0.1"
    subprocess.run(
        ["openssl", "req", *options.split(), "-out", cert, "-keyout", key], check=True, capture_output=True
    )
    if os.geteuid() == 0:
        shutil.chown(key, "nobody")
    server = Cluster(ssl="on", ssl_cert_file=cert, ssl_key_file=key)
    try:
        url = f"{await server.create_database()}?sslmode=require&channel_binding=require"
        with pytest.raises(Unavailable, match=r"cannot trust .* sslrootcert"):
            await open_store(url)
        assert await add(await open_store(f"{url}&sslrootcert={cert}"))
        monkeypatch.setenv("SSL_CERT_FILE", str(cert))
        assert await add(await open_store(url))
    finally:
        server.remove()


@asynccontextmanager
async def pgbouncer(database, folder, settings):
    bouncer = program("pgbouncer", "/usr/sbin")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    (folder / "users").write_text(f'"yourcall" "{cluster().password}"')
    (folder / "pool.ini").write_text(
        f"[databases]\n* = host=127.0.0.1 port={cluster().port}\n[pgbouncer]\nlisten_addr = 127.0.0.1\n"
        f"listen_port = {port}\nunix_socket_dir =\nauth_file = {folder / 'users'}\n{settings}\n"
    )
    pool = await asyncio.create_subprocess_exec(
        bouncer, "-q", folder / "pool.ini", user="nobody" if os.geteuid() == 0 else None
    )

    async def listening():
        with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
            return True

    try:
        await eventually(listening)
        yield str(URL(database).with_port(port))
    finally:
        pool.kill()
        await pool.wait()


@pytest.mark.parametrize("round_robin", [0, 1])
async def test_a_pool_in_transaction_mode_is_named(postgres, open_store, folder, round_robin):
    settings = f"pool_mode = transaction\nserver_round_robin = {round_robin}"
    async with pgbouncer(postgres, folder, settings) as url:
        busy = [programs() / "psql", "-Xc", "SELECT pg_sleep(0.2)", url]
        for client in [await asyncio.create_subprocess_exec(*busy, stdout=subprocess.DEVNULL) for _ in "ab"]:
            await client.wait()  # the pool now has two connections to choose from
        with pytest.raises(Unavailable, match="a pool in transaction mode"):
            await open_store(url)


async def test_doctor_names_such_a_pool(postgres, folder):
    async with pgbouncer(postgres, folder, "pool_mode = transaction") as url:
        code, out, _ = await yourcall("doctor", env={"YOURCALL_DATABASE": url, "YOURCALL_TO": "console"})
    assert code == 1 and "a pool in transaction mode" in out


async def test_a_pool_in_session_mode_works(postgres, open_store, folder):
    async with pgbouncer(postgres, folder, "pool_mode = session") as url:
        one, another = await open_store(url), await open_store(url)
        assert await add(one) and await another.database.is_alive(one.database.process_id)
        assert [await one.database.hold("bot"), await another.database.hold("bot")] == [True, False]
