"""Takes e-mail addresses out of text, and leaves remote logins, versions and file names that look like one."""

import re

EMAIL = "[email]"

_ADDRESS = re.compile(r"(?<![\w.+%-])(?P<user>[\w.+%-]++)@(?P<domain>[^\W_][\w-]*+(?:\.[^\W_][\w-]*+)++)")
_NOT_A_MAIL_DOMAIN = re.compile(
    r"^v?\d+\.(?:\d|x\b)|\.(?:png|jpe?g|gif|svg|webp|[cm]?js|tsx?|json|css|patch|tgz|service|timer|socket|[\w-]|\d.*)$"
)
_REMOTE_LOGIN = re.compile(
    r"(?:\b(?:ssh|sftp|mosh|autossh|ssh-copy-id) (?:-\w+ (?:\S+ )?|--\S+ )*|\bssh (?:in)?to |\bssh .*-J |://"
    r"|://[^\s/]*:\[secret\])$"
)
_REMOTE_PATH = re.compile(r":(?:[/~.$]|[\w-]{1,64}+[/.]\w|(?:[a-z_-]{1,64}+|\d{1,5}+)(?![\w!@#]))")
_COPIES = re.compile(r"\b(?:scp|rsync|sshfs) [^\n]*$")


def without_addresses(text: str) -> str:
    return _ADDRESS.sub(_without_address, text) if "@" in text else text


def _without_address(found: re.Match[str]) -> str:
    text, start = found.string, found.start()
    is_remote = (
        found["user"] == "git" or _is_before_a_path(found) or _REMOTE_LOGIN.search(text, max(0, start - 80), start)
    )
    return found[0] if is_remote or _NOT_A_MAIL_DOMAIN.search(found["domain"][-253:]) else EMAIL


def _is_before_a_path(found: re.Match[str]) -> bool:
    """Whether it is the start of `user@host:path`, and not of `address:password`."""
    text, end = found.string, found.end()
    if not text.startswith(":", end):
        return False
    return bool(_REMOTE_PATH.match(text, end) or _COPIES.search(text, max(0, found.start() - 200), found.start()))
