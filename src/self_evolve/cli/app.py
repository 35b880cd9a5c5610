"""The command tree. Commands import their workflows when they run, so that start-up stays quick."""

import typer

IMPROVE = "Measure and improve"
LEARN, DECIDE, LOOK, AUTOMATIC, SETTINGS, DATA = "Learn", "Decide", "Look", "Automatic work", "Settings", "Your data"

app = typer.Typer(
    help="Finds what you keep correcting in your coding agents, and proposes a rule, a skill or a guard for it.",
    epilog="Examples:\n"
    "$ self-evolve demo --ui    # look around on a sample\n"
    "$ self-evolve learn        # read your last 30 days\n"
    "$ self-evolve review       # decide on what it found\n\n"
    "Every command takes --json and --help. The start of an id is enough.\n"
    "A group's name may be left out: `model` is `settings model`.",
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
