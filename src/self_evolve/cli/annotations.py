"""Prints findings as GitHub Actions workflow commands, which show as annotations on a pull request."""

import os
from collections.abc import Sequence
from pathlib import Path

from self_evolve.cli.output import say
from self_evolve.doctor.findings import TITLES, Finding

_LEVELS = {"error": "error", "warning": "warning", "note": "notice"}
_IN_A_MESSAGE = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_IN_A_PROPERTY = _IN_A_MESSAGE | str.maketrans({":": "%3A", ",": "%2C"})


def print_annotations(findings: Sequence[Finding]) -> None:
    root = Path(os.path.realpath(os.environ.get("GITHUB_WORKSPACE") or Path.cwd()))
    for finding in findings:
        path = Path(finding.path)
        file = (path.relative_to(root) if path.is_relative_to(root) else path).as_posix()
        properties = {"file": file, "line": str(finding.line or 1), "title": f"{TITLES[finding.code]} ({finding.code})"}
        written = ",".join(f"{name}={value.translate(_IN_A_PROPERTY)}" for name, value in properties.items())
        message = f"{finding.message} {finding.next_step}".replace(f"{root}{os.sep}", "")
        say(f"::{_LEVELS[finding.severity]} {written}::{message.translate(_IN_A_MESSAGE)}")
