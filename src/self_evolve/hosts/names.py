"""The hosts. To add one, add its line here and its package beside this file; `registry.py` lists a package's parts."""

HOSTS = {
    "claude": "Claude Code",
    "codex": "Codex",
    "copilot": "Copilot CLI",
    "opencode": "OpenCode",
}
"""What people call each host, by the name of its package and of its program."""
