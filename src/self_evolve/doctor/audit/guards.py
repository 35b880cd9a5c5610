"""Guards that are written down and stop nothing, because their file or their entry in it is broken."""

import os
from collections.abc import Iterator
from pathlib import Path

from self_evolve.doctor.audit.audit import Audit
from self_evolve.doctor.audit.results import Result
from self_evolve.doctor.findings import Finding
from self_evolve.guards.file import BROKEN, faults_of
from self_evolve.guards.places import FILE, files_around


def broken_guards(audit: Audit) -> Iterator[Result]:
    for folder in audit.folders[:1]:
        paths = [folder / FILE] if audit.is_alone else map(Path, files_around(str(folder)))
        for path in filter(os.path.lexists, paths):
            for fault in faults_of(path):
                step = "Correct it, then check with: self-evolve guard list --all"
                yield Result(Finding(BROKEN, "error", str(path), fault.message, step, line=fault.line))
