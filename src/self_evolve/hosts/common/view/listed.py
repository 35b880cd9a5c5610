"""What a host says when it is asked for its skills."""

from pathlib import Path
from typing import Literal, Protocol

from msgspec import Struct

from self_evolve.hosts.common.model.protocol import Call

Origin = Literal["built-in", "plugin", "remote", "other"]


class Listed(Struct, frozen=True):
    name: str
    path: Path | None
    """Its SKILL.md, perhaps by way of links. None where it has no file, or the host does not say which."""
    origin: Origin = "other"
    enabled: bool = True


class Lister(Protocol):
    def listed_skills(self, call: Call) -> list[Listed]:
        """Returns the host's skills outside any project, got without a model, a login, a session or the network.

        Raises ValueError or Problem where the host gives no such list.
        """
