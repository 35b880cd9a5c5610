"""`python -m tests.support.install_hosts` installs the pinned builds of the four hosts into `.hosts`."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

PINNED = {
    "@anthropic-ai/claude-code": "2.1.358",
    "@openai/codex": "0.177.3",
    "@github/copilot": "1.0.102",
    "opencode-ai": "1.18.33",
}
FOLDER = Path(__file__).resolve().parents[2] / ".hosts"
PROGRAMS = FOLDER / "node_modules" / ".bin"
COPILOT_CACHE = FOLDER / "copilot-cache"
# Written last, so that an interrupted installation is done again.
RECEIPT = FOLDER / "installed.json"


def is_installed():
    return RECEIPT.exists() and json.loads(RECEIPT.read_text()) == PINNED and PROGRAMS.is_dir()


def main():
    if is_installed():
        return
    npm = shutil.which("npm")
    if not npm:
        print("WARNING: npm was not found, so EVERY TEST THAT DRIVES A REAL HOST WILL BE SKIPPED.", file=sys.stderr)
        return
    FOLDER.mkdir(exist_ok=True)
    RECEIPT.unlink(missing_ok=True)
    # These two put their native binary in place with an install script.
    scripts = {"@anthropic-ai/claude-code": True, "opencode-ai": True}
    (FOLDER / "package.json").write_text(json.dumps({"private": True, "dependencies": PINNED, "allowScripts": scripts}))
    if subprocess.call([npm, "install", "--no-package-lock", "--no-audit", "--no-fund"], cwd=FOLDER):
        sys.exit(f"npm could not install the hosts. Fix the error above, or delete {FOLDER}, and run this again.")
    unpack_copilot()
    RECEIPT.write_text(json.dumps(PINNED))


def unpack_copilot():
    """Its first start unpacks 235 MB, which would otherwise happen in every test's home."""
    with tempfile.TemporaryDirectory() as home:
        variables = {"HOME": home, "PATH": os.environ["PATH"], "COPILOT_PKG_CACHE_HOME": str(COPILOT_CACHE)}
        command = [PROGRAMS / "copilot", "--no-auto-update", "--help"]
        subprocess.run(
            command, env=variables | {"COPILOT_OFFLINE": "true"}, cwd=home, stdout=subprocess.DEVNULL, check=True
        )


if __name__ == "__main__":
    main()
