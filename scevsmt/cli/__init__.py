"""The command line: one thin file for each command, over the public API."""

import os
from importlib import import_module
from pkgutil import iter_modules
from typing import Any

import click

from ..version import __version__

_COMMANDS = sorted(
    each.name.replace("_", "-")
    for each in iter_modules(__path__)
    if each.name != "common" and each.name[0] != "_"
)


class _Commands(click.Group):
    """Imports a command only when it is called."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        command: click.Command = import_module(f".{cmd_name.replace('-', '_')}", __name__).command
        return command

    def invoke(self, ctx: click.Context) -> Any:
        from ._faults import ending_cleanly

        with ending_cleanly():
            return super().invoke(ctx)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__)
def main() -> None:
    """Prove or refute what LLVM's ScalarEvolution claims, for every trip count and every width."""
    # The workers are the parallelism; numpy's own threads only slow its import.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
