"""The entry point. It tells a hook's call from a command before it loads either, because a host waits for its hook."""

import sys

from self_evolve.cli import streams
from self_evolve.hook import main as hook


def main() -> None:
    streams.prepare()
    match sys.argv[1:]:
        case [event, host] if event in hook.EVENTS and not host.startswith("-"):
            hook.main(host, event)
        case _:
            from self_evolve.cli.run import run_command

            run_command()
