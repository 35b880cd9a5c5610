"""One way to each kind of recommendation that is not a plain new rule. Each returns the one that then awaits."""

import re
import shutil
import time
from pathlib import Path

from tests.outcome.conftest import SKILL
from tests.support.product import DAY, write_skill

RULE = "# Packages\n\n- Use pnpm, not npm.\n- Pin exact versions.\n"
BRIEF = "Always keep your answers short."


def _only(cli):
    [recommendation] = cli.learn()
    return recommendation


def _applied(cli, days):
    days.corrected()
    return cli.apply(*cli.learn_as_skills())


def link(cli, days, project):
    write_skill(project / ".claude/skills", "house-style", "Covers the release process.", RULE)
    days.corrected(host="codex")
    return _only(cli)


def rename(cli, days, project):
    write_skill(project / ".agents/skills", "house-style", "Use when adding dependencies.", RULE)
    days.corrected(host="codex")
    return _only(cli)


def move(cli, days, project):
    write_skill(project / ".claude/skills", "manners", "Covers tone.", f"- Pin versions.\n- {BRIEF}\n")
    days.corrected(saying=BRIEF)
    return _only(cli)


def retire(cli, days, project):
    _applied(cli, days)
    days.elsewhere(20)
    days.elsewhere(1, started=time.time() + 31 * DAY)
    return _only(cli)


def reapply(cli, days, project):
    shutil.rmtree(Path(_applied(cli, days)["target"]).parent)
    return _only(cli)


def undo(cli, days, project):
    _applied(cli, days)
    days.corrected(skill=SKILL)
    cli.apply(_only(cli))
    days.corrected(skill=SKILL)
    return _only(cli)


def fix(cli, days, project):
    write_skill(project / ".claude/skills", "notes", "Fix issue #12 now")
    [queued] = cli("doctor", "--fix", cwd=project)["recommendations"]
    return queued


_LEARNED = f"~/code/shop/.claude/skills/{SKILL}/SKILL.md"
_RENAMED = "~/code/shop/.agents/skills/house-style-installing-packages-dependency/SKILL.md"
_OLD_NAME, _LINK = "~/code/shop/.agents/skills/house-style/SKILL.md", "~/code/shop/.agents/skills/house-style"
_MANNERS, _NOTES = "~/code/shop/.claude/skills/manners/SKILL.md", "~/code/shop/.claude/skills/notes/SKILL.md"
# For each: what its review says, what Apply does, and what Undo then does.
EXPECTED = {
    link: ("Cause: The host hid the house-style skill.", [f"link {_LINK}"], [f"unlink {_LINK}"]),
    rename: (
        "Cause: The house-style skill has the rule",
        [f"create {_RENAMED}", f"delete {_OLD_NAME}"],
        [f"delete {_RENAMED}", f"create {_OLD_NAME}"],
    ),
    move: (
        "Cause: The manners skill has the rule",
        ["create ~/code/shop/CLAUDE.md", f"change {_MANNERS}"],
        ["delete ~/code/shop/CLAUDE.md", f"change {_MANNERS}"],
    ),
    retire: ("It has not loaded for 31 days", [f"delete {_LEARNED}"], [f"create {_LEARNED}"]),
    reapply: ("Cause: The change is no longer in its file.", [f"create {_LEARNED}"], [f"delete {_LEARNED}"]),
    undo: ("Cause: The rule was loaded and ignored.", [f"change {_LEARNED}"], [f"change {_LEARNED}"]),
    fix: ("YAML takes the end of its description", [f"change {_NOTES}"], [f"change {_NOTES}"]),
}


def effects_on(screen):
    return [" ".join(found) for found in re.findall(r"\b(create|change|delete|link|unlink) +(~/\S+)", screen)]
