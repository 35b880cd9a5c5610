"""What `doctor` works out from the files is what each real host sends to its model."""

import html
import json
import re

import pytest

from self_evolve.hosts.names import HOSTS
from self_evolve.hosts.registry import layout
from tests.doctor.odd_skills import ODD_SKILLS, put, skill
from tests.support.host_drivers import write
from tests.support.product import Cli

ROOTS = {
    "claude": ".claude/skills",
    "codex": ".agents/skills",
    "copilot": ".agents/skills",
    "opencode": ".agents/skills",
}
ONE_TURN = {
    "claude": ("-p", "Hello"),
    "codex": ("exec", "--skip-git-repo-check", "Hello"),
    "copilot": ("-p", "Hello"),
    "opencode": ("run", "Hello"),
}
FIRST_BUILT_IN_OF_CLAUDE = "- dataviz: "
BUILT_IN = {"imagegen", "openai-docs", "skill-creator", "skill-installer"}
BUILT_IN |= {"customize-cloud-agent", "github-pr-media", "customize-opencode"}


def request_text(host, project):
    host.model.requests.clear()
    host.run(project, *ONE_TURN[host.name])
    return max((request.text for request in host.model.requests), key=len)


def sent(host, project):
    """The names and descriptions in the real request, without the built-in skills, and the size of the whole list."""
    text = request_text(host, project)
    if host.name == "claude":
        listing = text.split("with the Skill tool:\n\n")[1].split("\n\n")[0]
        own = html.unescape(listing.partition(FIRST_BUILT_IN_OF_CLAUDE)[0])
        pairs = re.findall(r"^- (\S+?)(?: \(\S+\))?(?:: (.*))?$", own, re.MULTILINE)
    elif host.name == "codex":
        listing = text[text.index("### Skill roots") : text.index("</skills_instructions>")]
        pairs = re.findall(r"^- (.+?): (.*?) ?\(file: r\d+/.*\)$", listing, re.MULTILINE)
    else:
        listing = text.split("<available_skills>\n")[1].split("</available_skills>")[0]
        found = re.findall(r"<name>(.*?)</name>\s*<description>(.*?)</description>", listing, re.DOTALL)
        pairs = [(name, html.unescape(description)) for name, description in found]
        if rest := listing.rpartition("</skill>")[2].strip():
            pairs += [(name, "") for name in rest.rpartition(": ")[2].split(", ")]
    return tidy(pair for pair in pairs if pair[0] not in BUILT_IN), len(listing)


def worked_out(host, project):
    [view] = Cli(host.home)("doctor", "--host", host.name, cwd=project)["hosts"]
    return tidy((one["name"], html.unescape(one["description"])) for one in view["listed"]), 4 * view["skill_tokens"]


def tidy(pairs):
    return sorted((name, " ".join(description.split())) for name, description in pairs)


def assert_agreement(host, project):
    (theirs, their_size), (ours, our_size) = sent(host, project), worked_out(host, project)
    print(f"{host.name}: {len(theirs)} listed, {sum(bool(d) for _, d in theirs)} described, {our_size}/{their_size}")
    if host.name == "codex":
        # It hands out its last few tokens one character at a time, which we round. That is up to one token.
        # We also estimate what its table of folders costs, so the length of the scratch path can move a cut further.
        assert [name for name, _ in ours] == [name for name, _ in theirs]
        for (_, our), (_, their) in zip(ours, theirs, strict=True):
            assert our.startswith(their) or their.startswith(our)
            assert abs(len(our) - len(their)) <= 8
    else:
        assert [pair for pair in ours if pair not in theirs] == [pair for pair in theirs if pair not in ours] == []
    assert our_size == pytest.approx(their_size, rel=0.05)
    return dict(theirs)


@pytest.fixture(params=HOSTS)
def host(request, real_hosts):
    real_hosts[request.param].show_descriptions()
    return real_hosts[request.param]


def test_odd_files_are_loaded_cut_or_skipped_as_we_say(host, project):
    for folder, content in ODD_SKILLS.items():
        put(project / ROOTS[host.name], folder, content)

    assert assert_agreement(host, project)["hash"] == "Fix issue"


def test_names_links_plugins_and_switches_are_settled_as_we_say(host, project, home, tmp_path):
    own, everywhere = project / ROOTS[host.name], home / ROOTS[host.name]
    for folder in ("off", "name-only", "implicit"):
        put(own, folder, skill(f'"{folder}"'))
    write(own / "implicit/agents/openai.yaml", "policy:\n  allow_implicit_invocation: false\n")
    put(project / ".github/skills", "for-copilot")
    put(own, "both", skill("both", "In the project."))
    # OpenCode's choice between two texts is chance.
    put(everywhere, "both", skill("both", "In the project." if host.name == "opencode" else "Global."))
    (own / "linked").symlink_to(put(home / "dotfiles", "linked").parent)
    (own / "linked-file").mkdir()
    (own / "linked-file/SKILL.md").symlink_to(put(home / "dotfiles", "linked-file"))
    write(project / ".claude/commands/ship.md", "Ship it.\n")
    write(project / ".claude/commands/db/reset.md", "---\ndescription: Reset it.\n---\nGo.\n")
    switch_off(host, home)
    if host.name != "opencode":
        install_plugin(host, home, tmp_path / "market")

    if host.name == "opencode":
        assert sent(host, project)[0] == sorted(set(worked_out(host, project)[0]))
    else:
        listed = assert_agreement(host, project)
        assert "off" not in listed
        assert {"kit:tidy", "tidy"} & set(listed)


def switch_off(host, home):
    if host.name == "claude":
        write(home / ".claude/settings.json", {"skillOverrides": {"off": "off", "name-only": "name-only"}})
    elif host.name == "codex":
        config = home / ".codex/config.toml"
        switch = '[[skills.config]]\nname = "off"\nenabled = false\n'
        write(config, config.read_text().replace("plugins = false", "plugins = true") + switch)
    elif host.name == "copilot":
        write(home / ".copilot/settings.json", {"disabledSkills": ["off"]})
    else:
        config = home / ".config/opencode/opencode.json"
        write(config, json.loads(config.read_text()) | {"permission": {"skill": {"of*": "deny"}}})


def install_plugin(host, home, market):
    offer = {"name": "market", "owner": {"name": "Someone"}, "plugins": [{"name": "kit", "source": "./kit"}]}
    write(market / ".claude-plugin/marketplace.json", offer)
    write(market / "kit/.claude-plugin/plugin.json", {"name": "kit", "version": "1.0.0"})
    write(market / "kit/commands/sweep.md", "---\ndescription: Sweep up.\n---\nGo.\n")
    put(market / "kit/skills", "tidy")
    host.run(home, "plugin", "marketplace", "add", str(market))
    host.run(home, "plugin", "add" if host.name == "codex" else "install", "kit@market")


def crowd(host, project, home):
    for number in range(150):
        root = (project if number % 5 == 0 else home) / ROOTS[host.name]
        put(root, f"s{number:03}", skill(f"s{number:03}", "x" * (20 + number * 37 % 500)))


def test_a_crowded_list_loses_the_descriptions_that_we_say(host, project, home):
    crowd(host, project, home)
    if host.name == "claude":
        used = {"skillUsage": {"s145": {"usageCount": 3, "lastUsedAt": 1_700_000_000_000}}}
        write(home / ".claude.json", json.loads((home / ".claude.json").read_text()) | used)

    listed = assert_agreement(host, project)

    is_whole = all(len(listed[f"s{number:03}"]) == 20 + number * 37 % 500 for number in range(150))
    assert is_whole == (host.name == "opencode")


@pytest.mark.parametrize("settings", [{"model": "claude-haiku-4-5"}, {"skillListingBudgetFraction": 0.005}])
def test_claudes_budget_follows_its_settings(real_hosts, project, home, settings):
    crowd(real_hosts["claude"], project, home)
    write(home / ".claude/settings.json", settings)

    assert_agreement(real_hosts["claude"], project)


def test_codex_shows_names_alone_by_default_and_cuts_long_instructions(real_hosts, project):
    codex = real_hosts["codex"]
    put(project / ".agents/skills", "plain")
    limit = layout("codex").instruction_limit(project)
    write(project / "AGENTS.md", "a" * (limit - 4) + "KEPTLOST")

    assert assert_agreement(codex, project) == {"plain": ""}
    assert re.search("KEPT(?!L)", codex.model.requests[-1].text)


def test_a_repaired_skill_reaches_the_model_whole(host, cli, project):
    meant = {"colon-wrapped": "Use when: a thing and more: here", "hash": "Fix issue #12 now", "list": "[a, b]"}
    meant |= dict.fromkeys(("bom", "blank-line", "hints", "no-name"), "Use it.") | {"dashes": "Before --- after"}
    for folder in meant:
        put(project / ".github/skills", folder, ODD_SKILLS[folder])

    for repair in cli("doctor", "--fix", "--host", host.name, cwd=project)["recommendations"]:
        cli.apply(repair)

    assert assert_agreement(host, project) == meant


def test_a_command_runs_on_load_in_the_hosts_that_we_say(host, cli, project):
    body = "Write `!` touch accident ` rarely.\n\n!`touch meant`\n"
    put(project / ROOTS[host.name], "runs", skill("runs", more="allowed-tools: Bash\n", body=body))

    if host.name == "opencode":
        host.run(project, "run", "--command", "runs")
    else:
        host.route_with(lambda query, text: "runs" if query == "Hello" and "touch meant" not in text else None)
        host.run(project, *(("-p", "/runs") if host.name == "claude" else ONE_TURN[host.name]))

    said = " ".join(one["message"] for one in cli("doctor", "--host", host.name, cwd=project)["findings"])
    ran = {name for name in ("accident", "meant") if (project / name).exists()}
    assert ran == set(re.findall(r"“touch (\w+)”", said))
    assert ran == {"claude": {"meant"}, "opencode": {"accident", "meant"}}.get(host.name, set())


@pytest.mark.shared
@pytest.mark.parametrize("part", ["all", 0, 1, 2, 3, 4, 5])
def test_third_party_skills_reach_the_model_as_we_say(host, project, shared, part):
    """All at once they overflow the lists, so each sixth is also sent alone, with its descriptions."""
    paths = sorted(shared.glob("real/skills/*/*/SKILL.md"))
    names = [re.search(rb"^name: *(.*)|\Z", path.read_bytes(), re.MULTILINE)[1] for path in paths]
    for number, path in enumerate(paths):
        is_namesake = names[number] and names[number] in names[:number]
        if part in ("all", number % 6) and not (is_namesake and host.name == "opencode" and part == "all"):
            root = project / ROOTS[host.name]
            is_taken = (root / path.parent.name).exists()
            put(root, f"{path.parent.name}-{number}" if is_taken else path.parent.name, path.read_bytes())

    assert assert_agreement(host, project)
