"""Topics that differ only in a sign, a mark or an accent stay apart."""

import sqlite3
from contextlib import closing

import pytest

from self_evolve.ledger.lines import kebab

RULES = ["Use pnpm, not npm.", "Never commit build logs.", "Always indent with tabs."]


@pytest.mark.parametrize(
    ("written", "topic"),
    [
        ("C++", "cpp"),
        ("c++17 style", "cpp17-style"),
        ("C#", "csharp"),
        ("f#-style", "fsharp-style"),
        (".NET 8", "dotnet-8"),
        ("b+tree", "b-plus-tree"),
        ("काम", "काम"),
        ("Тесты", "тесты"),
        ("asp.net", "asp-net"),
        ("issue#12", "issue-12"),
        ("N+1 queries", "n-1-queries"),
        (".gitignore", "gitignore"),
        ("**Use_PNPM**", "use-pnpm"),
        ("++", ""),
    ],
)
def test_a_topic_keeps_what_tells_it_apart(written, topic):
    assert kebab(written) == kebab(topic) == topic


@pytest.mark.parametrize(
    "topics", [("c", "c++", "c#"), ("कि", "का", "क"), ("résumé", "resume"), ("a" * 40 + "-one", "a" * 40 + "-two")]
)
def test_each_topic_has_its_own_count_and_draft(cli, ledger, topics):
    for topic, rule in zip(topics, RULES, strict=False):
        ledger.add(2, topic, rule)
    logged = [ledger.log(rule, topic) for topic, rule in zip(topics, RULES, strict=False)]
    assert [one["count"] for one in logged] == [3] * len(topics)
    assert len({one["draft"] for one in logged} - {None}) == len(topics)
    assert sorted(item["title"] for item in cli.learn()) == sorted(RULES[: len(topics)])


def test_a_rejection_that_was_stored_under_the_bare_topic_holds(cli, ledger):
    ledger.add(3, "c")
    [item] = cli.learn()
    cli("reject", item["id"])
    ledger.path.write_text(ledger.path.read_text().replace("| c |", "| c++ |"))
    assert cli.learn() == []
    with closing(sqlite3.connect(cli.state / "state.db")) as db:
        assert db.execute("SELECT topic FROM lessons").fetchall() == [("cpp",)]
