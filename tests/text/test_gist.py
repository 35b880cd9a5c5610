from itertools import combinations

import pytest

from self_evolve.learn.offline.wording import rules_in
from self_evolve.text.gist import agreement, are_opposite, gist

SAME = [
    [
        "No, use pnpm, not npm.",
        "We use pnpm here.",
        "Don't use npm. Use pnpm.",
        "Please use pnpm instead of npm for installing dependencies",
        "I told you: pnpm, not npm",
        "Always use pnpm in this repo, never npm",
    ],
    [
        "Always run the linter before committing",
        "You forgot to run the linter again",
        "Run the linter before you commit",
    ],
    [
        "Never commit to main",
        "Don't commit directly to main",
        "Stop committing to the main branch",
        "Don't push to main",
    ],
    ["Don't add comments to every line", "stop adding comments", "No comments on each line please"],
    ["Never use mocks in the tests", "Don't use mocks in tests, use the real database", "no mocks in tests"],
    ["Use tabs, not spaces", "Indent with tabs instead of spaces", "We use tabs for indentation, not spaces"],
    ["Never edit the generated client by hand", "Don't edit the generated client, regenerate it"],
    ["Use the logger instead of print", "Don't use print, use the logger", "stop using print statements, use logging"],
    ["Always add type hints to new functions", "You forgot the type hints again", "Remember to add type hints"],
    ["Always write commit messages in English", "No, commit messages must be in English"],
    ["今後は必ず日本語でコメントを書いて", "コメントは必ず日本語で書いて"],
]
DIFFERENT = [
    ("Always run the linter before committing", "Always run the tests before committing"),
    ("Never commit .env files", "Never commit to main"),
    ("Use pnpm, not npm", "Use uv, not pip"),
    ("Always add type hints to the billing service", "Always add docstrings to the billing service"),
    ("Never hardcode URLs", "Never hardcode passwords"),
    ("Don't put tests in src", "Put tests in the tests folder"),
    ("Never edit migrations", "Always write a migration"),
    ("Never push without running the tests", "Push when the review is done"),
    ("No, make the button blue", "No, make the header smaller"),
    ("Never mock the database", "Use the real database"),
    ("Use snake_case for database columns", "Use snake_case for file names"),
    ("Use UTC in log output", "Always use UTC for database timestamps"),
    ("Use tabs in Makefiles", "Use spaces in YAML"),
    ("npmではなくpnpmを使って", "pnpmではなくnpmを使って"),
]
OPPOSITE = [
    ("Use pnpm, not npm", "Use npm, not pnpm"),
    ("Use pnpm, not npm", "No, use npm"),
    ("Use pnpm, not npm", "Use yarn, not npm"),
    ("Always use tabs, never spaces", "Use spaces instead of tabs for indentation"),
    ("Always squash commits", "Never squash commits"),
    ("Always add docstrings to functions", "Don't add docstrings to functions"),
    ("Indent with 2 spaces, not 4", "Indent with 4 spaces, not 2"),
    ("Prefer single quotes over double quotes", "Use double quotes, not single quotes"),
    ("Always use semicolons", "Stop using semicolons"),
    ("Always run the tests before committing", "Never run the tests before committing"),
    ("Always use single quotes in Python", "Always use double quotes in Python"),
    ("Always run migrations before deploying", "Always run migrations after deploying"),
    ("Always rebase feature branches onto main", "Always merge main into feature branches"),
    ("Always use pnpm for installing packages", "Always use yarn for installing packages"),
    ("Always use camelCase for JSON keys", "Always use snake_case for JSON keys"),
    ("Não use npm, use pnpm", "Não use pnpm, use npm"),
]


def meaning(turn):
    return gist(rules_in(turn)[0])


@pytest.mark.parametrize(("one", "other"), [pair for wordings in SAME for pair in combinations(wordings, 2)])
def test_two_wordings_of_one_rule_agree(one, other):
    assert agreement(meaning(one), meaning(other)) > 0


@pytest.mark.parametrize(("one", "other"), DIFFERENT)
def test_rules_that_share_words_are_neither_the_same_nor_opposite(one, other):
    assert (agreement(meaning(one), meaning(other)), are_opposite(meaning(one), meaning(other))) == (0, False)


@pytest.mark.parametrize(("one", "other"), OPPOSITE)
def test_opposite_rules_never_agree(one, other):
    assert (agreement(meaning(one), meaning(other)), are_opposite(meaning(one), meaning(other))) == (0, True)


def test_a_longer_command_is_not_the_opposite_of_itself():
    assert not are_opposite(meaning("Use uv pip, not pip"), meaning("Use uv pip"))
