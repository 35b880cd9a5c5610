"""The commands for learning: learn, sync, draft and demo."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from self_evolve.cli import completion, values, without_parser
from self_evolve.cli.app import LEARN, app
from self_evolve.cli.output import say, say_next, show
from self_evolve.cli.printing import print_item, print_learned

Since = Annotated[str, typer.Option(metavar="30d|DATE|all", help="How far back to read.")]
Offline = Annotated[bool, typer.Option("--offline", help="Use no model, whichever is chosen.")]


@app.command(rich_help_panel=LEARN)
def learn(
    since: Since = values.USUAL_SINCE,
    offline: Offline = False,
    max_calls: Annotated[int | None, typer.Option(min=0, metavar="N", help="Stop after N model calls.")] = None,
) -> None:
    """Read your agents' history, find what repeats, and draft changes for you to review."""
    without_parser.learn(since, offline=offline, max_calls=max_calls)


@app.command(rich_help_panel=LEARN)
def sync(
    since: Since = values.USUAL_SINCE,
    force: Annotated[bool, typer.Option("--force", help="Also re-read transcripts that look unchanged.")] = False,
) -> None:
    """Take note of new activity, with no model and no text stored."""
    without_parser.sync(since, force=force)


@app.command(rich_help_panel=LEARN)
def draft(
    lesson: Annotated[str, typer.Argument(help="The lesson's id, or its start.", autocompletion=completion.lessons)],
    form: Annotated[
        Literal["skill", "instruction", "guard"] | None,
        typer.Option("--as", help="A skill, one line in the instruction file, or a guard that stops the call."),
    ] = None,
    rule: Annotated[str | None, typer.Option(help="Draft it in these words, with no model.")] = None,
    offline: Offline = False,
) -> None:
    """Draft one lesson now, ready or not, or draft it again in another form."""
    from self_evolve.cli.model_consent import agrees_to_draft
    from self_evolve.recommend.items import Item
    from self_evolve.workflows import learn as workflow

    def as_text(item: Item) -> None:
        print_item(item)
        say_next(f"self-evolve review {item.id}")

    offline = offline or rule is not None or not agrees_to_draft()
    show(workflow.draft(lesson, form=form, rule=rule, offline=offline), as_text)


@app.command(rich_help_panel=LEARN)
def demo(
    ui: Annotated[bool, typer.Option("--ui", help="Open the control center on a longer sample instead.")] = False,
    html: Annotated[Path | None, typer.Option(metavar="FILE", help="Also write the longer sample's report.")] = None,
) -> None:
    """Learn, apply and undo on a sample history, offline, in a scratch home."""
    from msgspec.structs import replace

    from self_evolve.cli import output
    from self_evolve.cli.review import print_review
    from self_evolve.history.short_history import ShortHistory
    from self_evolve.workflows import decide
    from self_evolve.workflows import learn as workflow
    from self_evolve.workflows.demo import sample_home
    from self_evolve.workflows.demo_weeks import lived_in_home, write_sample_report
    from self_evolve.workflows.review import review

    def step(command: str) -> None:
        say()
        say((f"$ self-evolve {command}", "bold cyan"))

    page = html and write_sample_report(html)
    if ui:
        with lived_in_home():
            without_parser.ui(is_sample=True)
        return
    with sample_home():
        learned = workflow.learn(0, offline=True, max_calls=None, progress=lambda *_: None, agree=lambda _: False)
        shown = review(None)
        assert shown is not None
        applied, undone = decide.approve(shown.id, shown.approve), decide.undo(shown.id)
        if output.as_json:
            output.print_json(
                {"recommendations": learned.recommendations, "review": shown, "decisions": [applied, undone]}
            )
            return
        say("This is a made-up history in a scratch home (~ below). Nothing of yours is read or changed.")
        step("learn --since all")
        print_learned(replace(learned, short_history=ShortHistory()), 0)
        step("review")
        print_review(shown)
        step(f"apply {shown.id}")
        say(f"The change is {applied.state}.")
        step(f"undo {shown.id}")
        say(f"The change is {undone.state}.")
    say()
    say("The scratch home has been deleted.")
    say_next("self-evolve learn, on your own history. Or try the control center on a sample: self-evolve demo --ui")
    if page:
        say("A report on eight weeks of the sample, to open in a browser: ", (page, "cyan"))
