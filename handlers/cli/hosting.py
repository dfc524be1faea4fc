"""`serve`, `mcp` and `hook`: commands that hand the process over to another handler."""

from argparse import Namespace

from yourcall.errors import BadInput
from yourcall.handlers.cli.output import Exit


def serve(arguments: Namespace) -> Exit:
    from yourcall.handlers.http import server
    from yourcall.settings import Settings

    server.run(Settings.load(arguments.env_file), arguments.host, arguments.port)
    return Exit.OK


def mcp(arguments: Namespace) -> Exit:
    from yourcall.settings import Settings

    try:
        from yourcall.handlers.mcp import server
    except ModuleNotFoundError as error:
        raise BadInput(f"mcp needs the package {error.name}: install yourcall's 'mcp' extra") from None
    server.run(Settings.load(arguments.env_file))
    return Exit.OK


def hook(arguments: Namespace) -> Exit:
    from yourcall.handlers.claude import hook

    hook.run(arguments.env_file)
    return Exit.OK
