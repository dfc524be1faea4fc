"""What can be checked of the deployment files with no Docker engine and no running systemd."""

import json
import re
import shutil
import subprocess
import sys
import tomllib

import pytest
from typer.main import get_group

from tests.docs import ROOT
from tests.processes import missing, program, yourcall
from yourcall.handlers.cli.commands import build_app

DEPLOY = ROOT / "deploy"
DOCKERFILE = (DEPLOY / "Dockerfile").read_text()
SECRETS = (
    "YOURCALL_PUBLIC_URL=https://ask.example.com\nYOURCALL_API_TOKEN=token\nPOSTGRES_PASSWORD=p@ss/word\n"
)


def run(*command, **options):
    return subprocess.run(command, capture_output=True, text=True, **options)


def instruction(pattern):
    return re.findall(rf"^{pattern} (.*)$", DOCKERFILE, re.MULTILINE)


@pytest.fixture
def compose(tmp_path):
    for command in (["docker-compose"], ["docker", "compose"]):
        if shutil.which(command[0]) and not run(*command, "version").returncode:
            break
    else:
        missing("Docker Compose is not installed")
    folder = shutil.copytree(DEPLOY, tmp_path / "deploy", ignore=shutil.ignore_patterns(".env", "tls"))

    def config(file, variables=""):
        (folder / ".env").write_text((folder / "env.example").read_text() + variables)
        return run(*command, "-f", file, "config", "--format", "json", cwd=folder)

    return config


def test_alone_the_server_is_published_on_loopback_only(compose):
    [service] = json.loads(compose("compose.yaml").stdout)["services"].values()
    assert [(port["host_ip"], port["target"]) for port in service["ports"]] == [("127.0.0.1", 8765)]
    assert [volume["target"] for volume in service["volumes"]] == instruction("VOLUME")


def test_with_postgresql_only_the_proxy_is_published_and_no_secret_has_a_default(compose):
    for line in SECRETS.splitlines(keepends=True):
        assert line.partition("=")[0] in compose("compose.postgres.yaml", SECRETS.replace(line, "")).stderr
    services = json.loads(compose("compose.postgres.yaml", SECRETS).stdout)["services"]
    assert [name for name, service in services.items() if "ports" in service] == ["proxy"]
    password = services["postgres"]["environment"]["POSTGRES_PASSWORD"]
    assert services["yourcall"]["environment"]["PGPASSWORD"] == password


def test_the_image_copies_what_exists_and_runs_a_real_command_without_root():
    sent = {
        line[1:] for line in (DEPLOY / "Dockerfile.dockerignore").read_text().splitlines() if line[0] == "!"
    }
    copied = {source for line in instruction("COPY(?! --from)") for source in line.split()[:-1]}
    assert copied == sent
    assert [source for source in copied if not (ROOT / source).exists()] == []
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())
    assert set(project["tool"]["setuptools"]["package-dir"].values()) <= copied
    extras = re.search(r'"\.\[(.*)\]"', DOCKERFILE)[1].split(",")
    assert set(extras) <= set(project["project"]["optional-dependencies"])
    name, *words = json.loads(*instruction("CMD"))
    given = get_group(build_app()).commands[name].make_context(name, words).params
    assert (given["host"], [str(given["port"])]) == ("0.0.0.0", instruction("EXPOSE"))
    assert instruction("USER") == ["10001:10001"]


async def test_the_images_health_check_follows_readiness(serve):
    server = await serve()
    _, *check = json.loads(instruction(" +CMD")[0].replace("8765", str(server.port)))
    hearing = server.engine.runners.by_scheme["web"].bot.hearing
    await server.engine.runners.by_scheme["telegram"].bot.hearing.wait()
    assert (await yourcall(*check, command=[sys.executable])).code == 0
    hearing.clear()
    assert (await yourcall(*check, command=[sys.executable])).code == 1


def test_systemd_accepts_the_unit_and_rates_it_well(tmp_path):
    analyze, unit = program("systemd-analyze"), tmp_path / "yourcall.service"
    unit.write_text((DEPLOY / unit.name).read_text().replace("/opt/yourcall/bin/yourcall", sys.executable))
    verified = run(analyze, "verify", unit)
    assert (verified.returncode, unit.name in verified.stderr) == (0, False), verified.stderr
    rated = run(analyze, "security", "--offline=true", "--threshold=20", unit)
    assert rated.returncode == 0, rated.stdout
