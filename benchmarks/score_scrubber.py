"""Scores the scrubber on labelled text, and on the typed turns of real histories.

    python benchmarks/score_scrubber.py [CASES.jsonl] [--shared SHARED] [--show] [--growth]

Each line of CASES has `text` and `secret`, which is null for harmless text. A secret counts as found only if no eight
of its characters in a row are left, beyond those that the rest of the text has too. Any change to harmless text is a
false alarm.
"""

import argparse
import json
import sys
import tarfile
import tempfile
import time
from difflib import SequenceMatcher
from pathlib import Path

from self_evolve.history.authorship import split_by_author
from self_evolve.hosts.common.history.events import Turn
from self_evolve.hosts.common.history.protocol import Skipped
from self_evolve.hosts.registry import history, hosts_with
from self_evolve.text.scrub import has_secret, scrub

PIECE = 8
REPEATED = (
    *(
        "a",
        "aB3",
        "a.",
        "a@",
        "sk-",
        "key_",
        "eyJ",
        "://a:",
        "token:$",
        "token=",
        'password="',
        "password is ",
        "pw=a1 ",
    ),
    *("mysql ", "curl -u ", " -p", "echo a |", "<<<", "secret set ", "hook/", "value:", "cookie: a=", "$1$", "key\n"),
)


def read_cases(path):
    cases = []
    for number, line in enumerate(path.read_text(encoding="utf-8-sig").split("\n"), 1):
        try:
            cases += [(case["text"], case["secret"]) for case in map(json.loads, filter(None, [line.strip()]))]
        except (ValueError, KeyError, TypeError):
            sys.exit(f'{path}, line {number}: each line must be one JSON object with "text" and "secret".')
    return cases


def is_left(secret, text):
    scrubbed, rest = scrub(text), text.replace(secret, "[secret]")
    pieces = {secret[start : start + PIECE] for start in range(max(1, len(secret) - PIECE + 1))}
    return scrubbed == text or any(scrubbed.count(piece) > rest.count(piece) for piece in pieces)


def share(part, whole):
    return f"{len(part):,} of {len(whole):,} ({len(part) / max(1, len(whole)):.2%})"


def score_cases(cases, show):
    secrets = [(text, secret) for text, secret in cases if secret is not None]
    harmless = [text for text, secret in cases if secret is None]
    found = [text for text, secret in secrets if not is_left(secret, text)]
    alarms = [text for text in harmless if scrub(text) != text]
    print(f"Recall: {share(found, secrets)}\nFalse alarms: {share(alarms, harmless)}")
    if show:
        print(*(f"  missed: {scrub(text)!r}" for text, secret in secrets if is_left(secret, text)), sep="\n")
        print(*(f"  altered: {text!r} -> {scrub(text)!r}" for text in alarms), sep="\n")


def typed_turns(shared):
    """Returns the text of every turn that the hosts' readers find, a copied one once."""
    turns = {}
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "session.jsonl")
        for packed in sorted(shared.glob("histories/*.tar.xz")):
            with tarfile.open(packed) as archive:
                for member in (one for one in archive if one.name.endswith(".jsonl") and "subagents" not in one.name):
                    path.write_bytes(archive.extractfile(member).read())
                    for reader in map(history, hosts_with("history")):
                        events = (event for one in reader.sources_in(path) for event in reader.read(one, Skipped()))
                        turns |= {(packed, one.key): one.text for one in events if isinstance(one, Turn) and one.text}
    return list(turns.values())


def changes(text):
    """Yields each replaced piece, after the words that lead to it."""
    before, after = text.split(), scrub(text).split()
    for kind, start, end, _, _ in SequenceMatcher(None, before, after).get_opcodes():
        if kind != "equal":
            yield f"{' '.join(before[max(0, start - 4) : start])[-60:]} »{' '.join(before[start:end])[:120]}«"


def score_turns(turns, show):
    typed = [own for text in turns if (own := split_by_author(text).own)]
    for label, texts in (("Typed turns", typed), ("Turns with their pastes and wrappers", turns)):
        altered = [text for text in texts if scrub(text) != text]
        print(f"{label} altered: {share(altered, texts)}, {sum(map(has_secret, altered))} of them for a secret")
    for change in dict.fromkeys(change for text in altered if show for change in changes(text)):
        print(f"  {change}")


def seconds(text):
    started = time.process_time()
    scrub(text)
    return time.process_time() - started


def score_growth():
    """Prints how much longer ten times as much repetitive text takes. Linear work gives about 10."""
    ratios = {}
    for unit in REPEATED:
        small = unit * (4000 // len(unit))
        ratios[unit] = seconds(small * 10) / min(seconds(small) for _ in range(2))
    worst = max(ratios, key=ratios.get)
    print(f"Ten times the text takes at most {ratios[worst]:.0f} times as long, for {worst!r} repeated")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("cases", nargs="?", type=Path, help="a JSONL file, or the shared folder")
    parser.add_argument("--shared", type=Path, help="the folder that holds histories/")
    parser.add_argument("--show", action="store_true", help="print each miss and each alteration")
    parser.add_argument("--growth", action="store_true", help="time repetitive text at two sizes")
    options = parser.parse_args()
    if options.cases and options.cases.is_dir():
        options.cases, options.shared = None, options.cases
    if not (options.cases or options.shared or options.growth):
        parser.error("name a file of cases, --shared or --growth")
    if options.cases:
        score_cases(read_cases(options.cases), options.show)
    if options.shared:
        score_turns(typed_turns(options.shared), options.show)
    if options.growth:
        score_growth()


if __name__ == "__main__":
    main()
