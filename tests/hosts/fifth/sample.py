from pathlib import Path

from self_evolve.hosts.common.history.sample import Conversation, write_lines


def write(home: Path, conversation: Conversation) -> Path:
    return write_lines(home / ".fifth" / f"{conversation.session}.json", [conversation])
