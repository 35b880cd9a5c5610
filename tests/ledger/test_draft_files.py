import os
import sys

import pexpect
import pytest
import yaml

from tests.support.product import snapshot

TOKEN = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"


def test_promote_shows_the_approve_line_and_the_move_can_be_undone(cli, ledger):
    draft = ledger.draft()
    before = snapshot(ledger.root)
    assert "self-evolve approve" in cli.text("promote", "small-prs")
    assert snapshot(ledger.root) == before
    applied = cli.apply(cli("promote", "small-prs"))
    promoted = (ledger.skills / "learned-small-prs/SKILL.md").read_bytes()
    assert promoted == before[draft].replace(b"status: draft\n", b"")
    assert not draft.parent.exists()
    assert cli.error("promote", "small-prs")["code"] == "ALREADY_APPLIED"
    cli("undo", applied["id"])
    assert snapshot(ledger.root) == before
    assert cli("inbox") == []
    assert cli("promote", "small-prs")["state"] == "pending"


def test_a_hand_edit_reaches_the_inbox_and_voids_the_approval_shown_before(cli, ledger):
    ledger.add()
    [item] = cli.learn()
    stale, draft = cli.approval(item), ledger.drafts / "use-pnpm/SKILL.md"
    draft.write_text(draft.read_text() + "\nMind the lockfile.\n")
    assert cli.error(*stale)["code"] == "TARGET_CHANGED"
    ledger.log()
    cli.apply(*cli.learn())
    assert (ledger.skills / "learned-use-pnpm/SKILL.md").read_text().endswith("Mind the lockfile.\n")
    assert cli.learn() == []


@pytest.mark.parametrize("description", ["Use when: opening a PR", "Use for issue #12", "[PR] keep it small"])
def test_an_unquoted_description_saved_on_windows_becomes_valid_yaml(cli, ledger, description):
    draft = ledger.draft("cut-at-", description)
    draft.write_bytes(b"\xef\xbb\xbf" + draft.read_bytes().replace(b"\n", b"\r\n").rstrip())
    cli.apply(*cli("inbox"))
    _, head, body = (ledger.skills / "learned-cut-at/SKILL.md").read_text().split("---\n")
    assert yaml.safe_load(head) == {"name": "learned-cut-at", "description": description}
    assert body.strip() == "Keep it small."


@pytest.mark.parametrize(
    "fault",
    [{"more": "allowed-tools: Bash\n", "description": "a: b"}, {"body": "!`make`\n"}, {"body": f"Use {TOKEN}.\n"}],
)
def test_a_draft_file_is_held_to_the_same_checks(cli, ledger, fault):
    ledger.draft(**fault)
    assert cli.error(*cli.approval(*cli("inbox")))["code"] == "CHECK_FAILED"
    assert TOKEN.encode() not in cli.stored_bytes()
    ledger.draft()
    assert cli.apply(*cli("inbox"))["state"] == "applied"


def test_a_folder_moved_by_hand_is_noticed_and_not_drafted_again(cli, ledger):
    ledger.add()
    cli.learn()
    ledger.skills.mkdir(parents=True)
    (ledger.drafts / "use-pnpm").rename(ledger.skills / "learned-use-pnpm")
    assert cli("inbox") == []
    assert "promoted by hand" in cli("inbox", "--all")[0]["reason"]
    ledger.add(6)
    assert cli.learn() == list(ledger.drafts.iterdir()) == []


@pytest.mark.parametrize("rejected", [True, False])
def test_a_rejected_or_deleted_draft_is_not_drafted_again(cli, ledger, rejected):
    ledger.add()
    [item] = cli.learn()
    if rejected:
        cli("reject", item["id"])
    else:
        (ledger.drafts / "use-pnpm/SKILL.md").unlink()
    ledger.add(6)
    assert cli.learn() == cli.learn() == []


def test_a_topic_that_has_a_draft_already_keeps_it(cli, ledger):
    draft = ledger.draft("use-pnpm")
    before = draft.read_bytes()
    ledger.add()
    [item] = cli("inbox")
    assert [(one["id"], one["observations"]) for one in cli.learn()] == [(item["id"], 3)]
    assert draft.read_bytes() == before


def test_skills_from_transcripts_land_in_the_folder_only_where_there_is_one(cli, ledger, history):
    other = history.project("blog")
    history.correct()
    history.correct("Never use tabs for indentation.", folder=other)
    assert (len(cli.learn()), list(ledger.drafts.glob("*"))) == (2, [])
    assert len(cli.learn_as_skills()) == len(cli.learn()) == len(cli.learn()) == 2
    [draft] = ledger.drafts.glob("*/SKILL.md")
    assert "status: draft" in draft.read_text()
    assert not (other / ".omp").exists()
    assert ledger.git("status", "--porcelain") == ""
    cli.apply(cli("promote", draft.parent.name))
    name = f"learned-{draft.parent.name}"
    assert (ledger.root / ".claude/skills" / name).resolve() == ledger.skills / name


def test_an_unknown_slug_is_answered_with_the_drafts_that_there_are(cli, ledger):
    ledger.draft()
    assert "small-prs" in cli.error("promote", "../other")["message"]


def test_drafting_again_never_writes_over_a_hand_edit(cli, ledger):
    ledger.add()
    [item] = cli.learn()
    before = ledger.draft("use-pnpm").read_bytes()
    cli("inbox")
    cli("draft", item["lesson"], "--rule", "Only ever use pnpm.")
    assert (ledger.drafts / "use-pnpm/SKILL.md").read_bytes() == before


def test_promote_at_a_terminal_applies_on_the_persons_word(cli, ledger):
    ledger.draft()
    environment = {**os.environ, "SELF_EVOLVE_HOME": str(cli.state)}
    with pexpect.spawn(sys.executable, ["-m", "self_evolve", "promote", "small-prs"], env=environment) as terminal:
        terminal.expect("Your choice", timeout=120)
        assert not ledger.skills.exists()
        terminal.sendline("a")
        terminal.expect("Applied to", timeout=120)
    assert (ledger.skills / "learned-small-prs/SKILL.md").read_text().endswith("Keep it small.\n")
