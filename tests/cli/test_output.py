import sys

import pytest

from self_evolve.cli.output import say


@pytest.mark.parametrize(
    ("is_terminal", "variables", "printed"),
    [
        (True, {}, "\x1b[1;31mError\x1b[0m"),
        (True, {"NO_COLOR": "1"}, "\x1b[1mError\x1b[0m"),
        (True, {"TERM": "dumb"}, "Error"),
        (False, {}, "Error"),
        (False, {"FORCE_COLOR": "1"}, "\x1b[1;31mError\x1b[0m"),
    ],
)
def test_styles_go_only_where_they_are_wanted_and_text_stays_text(capsys, monkeypatch, is_terminal, variables, printed):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: is_terminal)
    for name, value in {"TERM": "xterm", "NO_COLOR": "", "FORCE_COLOR": "", **variables}.items():
        monkeypatch.setenv(name, value)
    say(("Error", "bold red"), " [red]\x1b[2J")
    assert capsys.readouterr().out == printed + " [red]\\x1b[2J\n"
