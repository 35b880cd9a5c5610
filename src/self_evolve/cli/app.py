"""The command tree. Commands import their workflows when they run, so that start-up stays quick."""

import typer

IMPROVE = "Measure and improve"
LEARN, DECIDE, LOOK, AUTOMATIC, SETTINGS, DATA = "Learn", "Decide", "Look", "Automatic work", "Settings", "Your data"

app = typer.Typer(
    help="Finds what you keep correcting in your coding agents, and proposes a small skill change for it.",
    epilog="Start with `self-evolve learn`, or see it on a sample with `self-evolve demo`. Every command takes --json.",
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
