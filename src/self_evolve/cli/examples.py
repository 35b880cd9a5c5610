"""The examples at the end of a command's help."""

import typer

EXAMPLES = {
    "report": ["", "--since all --html report.html", "--html report.html --redact"],
    "learn": ["", "--since all --offline", "--since 2026-01-31 --max-calls 20"],
    "sync": ["--since 7d"],
    "add": ['"Keep prices in whole cents"', '"Answer in British English" --global'],
    "share": ["", "--drop 4f2a"],
    "team": ["", "--all --offline"],
    "draft": ["4f2a", "4f2a --as instruction", '4f2a --rule "Use pnpm, not npm."'],
    "demo": ["", "--ui", "--html sample.html"],
    "ui": ["", "--theme light"],
    "inbox": ["", "--all"],
    "review": ["", "a3a1", "a3a1 --markdown"],
    "apply": ["a3a1"],
    "reject": ['a3a1 --reason "We are moving to bun"', "a3a1 4f2a", "--all"],
    "snooze": ["a3a1", "a3a1 4f2a 1w", "--all 2d"],
    "undo": ["a3a1"],
    "improve": ["deploy", "deploy --scope body --dry-run"],
    "prove": ["a3a1", "a3a1 --yes", "a3a1 --validation-mode judge --max-calls 60"],
    "outcomes": ["", "--skill learned-testing", "--cached"],
    "retire": ["", "learned-testing --agent claude"],
    "doctor": ["", "--fix", ". --strict --max-tokens 4000"],
    "drop": ["70fe"],
    "log": ['"Use pnpm, not npm" --topic package-manager'],
    "promote": ["package-manager"],
    "kill-switch": ["on"],
    "headless": ["", "on"],
    "reset-breaker": ["--confirm RESET SELF-EVOLVE BREAKER"],
    "reinitialize": ["--confirm REINITIALIZE SELF-EVOLVE"],
    "activity": ["100"],
    "install": ["", "claude --dry-run"],
    "uninstall": ["", "opencode"],
    "budget": ["", "--calls-per-hour 0", "--quiet-hours 22:00-07:00"],
    "model": ["claude", "http://localhost:11434/v1#qwen3", "offline"],
    "creation-root": ["", "~/.claude/skills"],
    "allowlist": ["add ~/dotfiles/skills --confirm UPDATE ALLOWLIST"],
    "consent": ["cross-repo off"],
    "retention": ["--evidence-days 14"],
    "export": ["", "all"],
    "purge": ["observations", "--all --confirm PURGE ALL SELF-EVOLVE"],
}


def add_examples(app: typer.Typer) -> None:
    for command in app.registered_commands:
        name = command.name or getattr(command.callback, "__name__", "").replace("_", "-")
        if name in EXAMPLES:
            typed = (f"$ self-evolve {name} {words}".rstrip() for words in EXAMPLES[name])
            command.epilog = "\n".join(["Examples:", *typed])
