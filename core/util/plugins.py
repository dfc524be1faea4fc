"""Finds bots, guides and clients through entry points, so that the core imports none of them."""

from functools import cache
from importlib.metadata import EntryPoint, distribution, entry_points
from typing import Any, Literal

from yourcall.errors import BadInput

Group = Literal["bots", "guides", "clients"]


@cache
def installed(group: Group) -> dict[str, EntryPoint]:
    """Return the entry points of a group by name, without importing them."""
    # Only yourcall has a client, and to search every installed package takes milliseconds.
    select = distribution("yourcall").entry_points.select if group == "clients" else entry_points
    return {entry.name: entry for entry in select(group=f"yourcall.{group}")}


def load(group: Group, name: str) -> Any:
    """Import a plugin, or raise BadInput naming the extra that it needs."""
    try:
        return installed(group)[name].load()
    except ModuleNotFoundError as error:
        raise BadInput(f"{name} needs the package {error.name}: install yourcall's '{name}' extra") from None
