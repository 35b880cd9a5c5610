"""Emergency Stop by an environment variable. The tool hook asks too, so it uses only the standard library."""

import os


def stopped_by_variable() -> bool:
    return os.environ.get("SELF_EVOLVE_KILL", "").strip().lower() not in ("", "0", "false", "off", "no")
