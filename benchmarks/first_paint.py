"""How soon the control center paints and answers with much stored: `python benchmarks/first_paint.py`.

It runs the real command on a pseudo-terminal in a scratch home, and a bare Textual app beside it.
"""

import os
import statistics
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import pexpect
from msgspec.structs import replace

from self_evolve.control.limits import DAY
from self_evolve.hosts.claude import sample
from self_evolve.hosts.common.history.sample import Conversation, Round
from self_evolve.learn import store as evidence
from self_evolve.recommend import store as recommendations
from self_evolve.store.database import opened, transaction
from self_evolve.store.rows import save
from self_evolve.workflows import learn

RECOMMENDATIONS, OBSERVATIONS, RUNS, KEY_PRESSES = 1_000, 50_000, 7, 30
BARE = """
from textual.app import App
from textual.widgets import Footer, Static
class Bare(App):
    def compose(self):
        yield Static("Painted")
        yield Footer()
Bare().run()
"""


def fill(home: Path) -> None:
    """One real recommendation with its lesson and evidence, multiplied."""
    (home / "shop/.git").mkdir(parents=True)
    for number in range(3):
        rounds = (Round("Add a form"), Round("No, use pnpm, not npm."))
        sample.write(home, Conversation(f"s{number}", str(home / "shop"), time.time() - (number + 1) * DAY, rounds))
    learn.learn(0, offline=True, max_calls=None, progress=lambda *_: None, agree=lambda _: False)
    with opened() as db, transaction(db):
        [first], [lesson] = recommendations.in_states(db), evidence.project_lessons(db).values()
        seen = evidence.observations(db)[0]
        for number in range(RECOMMENDATIONS):
            name, title = f"{number:010x}", f"Rule{number:04}: use pnpm."
            evidence.put_lesson(db, replace(lesson, id=name, title=title, global_lesson=None))
            draft = replace(first.draft, title=title)
            save(db, "recommendations", replace(first, id=name, lesson=name, draft=draft, support=50, created=number))
        for number in range(OBSERVATIONS):
            name, at = f"{number % RECOMMENDATIONS:010x}", time.time() - number * 50
            own = {"id": f"o{number}", "origin": number, "session": f"session-{number // 10}"}
            evidence.put_observation(db, replace(seen, lesson=name, at=at, **own))


def milliseconds_until(terminal: pexpect.spawn, text: str, since: float) -> float:
    terminal.expect_exact(text)
    return 1000 * (time.perf_counter() - since)


def press(terminal: pexpect.spawn, key: str) -> float:
    now = time.perf_counter()
    terminal.send(key)
    return now


def start(*arguments: str) -> tuple[pexpect.spawn, float]:
    started = time.perf_counter()
    terminal = pexpect.spawn(sys.executable, list(arguments), dimensions=(45, 160), encoding="utf-8", timeout=60)
    terminal.delaybeforesend = None
    return terminal, started


def measure(times: dict[str, list[float]]) -> None:
    terminal, started = start("-c", BARE)
    times["bare Textual app"].append(milliseconds_until(terminal, "Painted", started))
    terminal.close(force=True)

    terminal, started = start("-m", "self_evolve", "ui")
    times["first paint, with the status"].append(milliseconds_until(terminal, "Review 1,001 recommendations", started))
    times["all of Home"].append(milliseconds_until(terminal, "A lesson is ready at", started))
    time.sleep(2)
    pressed = press(terminal, "2")
    times["the queue, after its key"].append(milliseconds_until(terminal, "Rule0001", pressed))
    times["its first detail"].append(milliseconds_until(terminal, "Evidence", pressed))
    for number in range(2, 2 + KEY_PRESSES):
        # Another process stores something, so that the background refresh reads the whole queue again.
        with opened() as db, transaction(db):
            db.execute("UPDATE recommendations SET version = version + 1 WHERE id = ?", (f"{999:010x}",))
        time.sleep(0.1)
        pressed = press(terminal, "j")
        times["moving one row, during refreshes"].append(milliseconds_until(terminal, f"{number} of 1,001", pressed))
    terminal.expect([pexpect.TIMEOUT], timeout=5)
    pressed = press(terminal, "j")
    terminal.expect_exact(f"{2 + KEY_PRESSES} of 1,001")
    times["the next detail"].append(milliseconds_until(terminal, "Evidence", pressed))
    terminal.send("q")
    terminal.expect(pexpect.EOF)


def main(home: Path) -> None:
    os.environ.clear()
    os.environ.update(HOME=str(home), PATH="", TERM="xterm-256color", LANG="C.UTF-8")
    os.chdir(home)
    fill(home)
    times: dict[str, list[float]] = defaultdict(list)
    for _ in range(RUNS):
        measure(times)
    for name, taken in times.items():
        print(f"{name}: median {statistics.median(taken):.0f} ms, slowest {max(taken):.0f} ms")
    bare, ours = (statistics.median(times[name]) for name in ("bare Textual app", "first paint, with the status"))
    print(f"first paint takes {ours / bare:.2f} times as long as the bare app's")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch).resolve())
