"""Stores a project's ledger lines as its evidence. The caller holds the transaction.

Each topic is a lesson of its own. It is shown as one with a lesson from the transcripts that teaches the same thing.
"""

import time
from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from self_evolve.learn import linking
from self_evolve.learn import store as evidence
from self_evolve.learn.offline.wording import best_wording, tidy
from self_evolve.learn.recorder import EvidenceRecorder
from self_evolve.learn.records import LEDGER, Observation, ProjectLesson
from self_evolve.ledger.counted import Line, span_of
from self_evolve.store.database import Database
from self_evolve.store.rows import new_id
from self_evolve.text.excerpts import excerpt
from self_evolve.text.gist import are_opposite, gist

MOST_TOPICS = 1000
_MOST_RULES = 5


def by_topic(lines: Iterable[Line]) -> dict[str, list[Line]]:
    """Groups the lines by topic: the fullest topic first, and in each the oldest line.

    A line that is in two ledgers is there once.
    """
    topics: dict[str, list[Line]] = defaultdict(list)
    for line in sorted({line.mark.id: line for line in lines}.values(), key=lambda line: line.entry.day):
        topics[line.entry.topic].append(line)
    return dict(sorted(topics.items(), key=lambda item: -len(item[1])))


def fullest(topics: dict[str, list[Line]]) -> dict[str, list[Line]]:
    """Returns the topics that become lessons: those with the most lines, and among equals the latest.

    Each lesson is held against others on every run. The rest stay in the file, and come in when they gain lines.
    """
    ranked = sorted(topics, key=lambda topic: (len(topics[topic]), topics[topic][-1].entry.day))
    kept = set(ranked[-MOST_TOPICS:])
    return {topic: lines for topic, lines in topics.items() if topic in kept}


def rules_of(lines: Sequence[Line]) -> list[str]:
    """Returns the latest rules on a topic. Where two contradict each other, the later one stands."""
    rules: list[str] = []
    for summary in dict.fromkeys(line.entry.wording for line in reversed(lines)):
        rule = tidy(excerpt(summary)) or excerpt(summary)
        if rule and not any(rule == later or are_opposite(gist(rule), gist(later)) for later in rules):
            rules.append(rule)
        if len(rules) == _MOST_RULES:
            break
    return rules[::-1]


def record(db: Database, project: str, topics: dict[str, list[Line]], *, count_headless: bool) -> int:
    """Makes the stored lessons and observations match the topics, and returns how many observations are new."""
    stored = {one.origin: one for one in evidence.reported(db, project)}
    if not topics and not stored:
        return 0
    known = {lesson.topic: lesson for lesson in evidence.project_lessons(db, project).values()}
    known = _under_new_spellings(known, topics) | known
    recorder, joined, new, retitled = EvidenceRecorder(db, project), set[str | None](), 0, False
    changed: list[Observation] = []
    for topic, logged in topics.items():
        lines = [line for line in logged if (line.mark.id, "correction") not in recorder.dropped]
        rules = rules_of(lines) or [topic]
        likes = Counter(like.id for rule in rules if (like := recorder.lesson_like("correction", rule)))
        same_as = next((like for like, _ in likes.most_common() if like not in joined), None)
        joined.add(same_as)
        before = known.get(topic) or ProjectLesson(new_id(), project, "correction", "", local=True, topic=topic)
        lesson = replace(before, topic=topic, title=best_wording(rules), same_as=same_as)
        evidence.put_lesson(db, lesson)
        if lesson.title != before.title:
            evidence.clear_opposites(db, lesson.id)
            retitled = True
        quoted = evidence.supporting(db, [same_as] if same_as else [])
        unmatched = deque(sorted(one.at for one in quoted if count_headless or not one.headless))
        for line in lines:
            # The agent logs at wrap-up, which in a resumed session can be days after the correction.
            echoes = bool(unmatched) and unmatched[0] <= span_of(line.entry.day)[1]
            if echoes:
                unmatched.popleft()
            earlier = stored.pop(line.mark.id, None)
            new += earlier is None and not echoes
            if not (earlier and earlier.excerpt and (earlier.lesson, earlier.echo) == (lesson.id, echoes)):
                changed.append(_observation(line, lesson, echoes))
    evidence.put_observations(db, sorted(changed, key=lambda one: one.id))
    evidence.remove_observations(db, stored.values())
    if retitled:
        linking.mark_opposites(db)
    return new


def _under_new_spellings(known: dict[str, ProjectLesson], topics: dict[str, list[Line]]) -> dict[str, ProjectLesson]:
    """Returns the lessons that were stored without their topic's signs, as `c` for `c++`, so that decisions hold.

    One that stood for several topics is left out, since it is about none of them.
    """
    spellings: dict[str, set[str]] = defaultdict(set)
    for topic, lines in topics.items():
        for line in lines:
            spellings[line.entry.bare_topic or topic].add(topic)
    return {own.pop(): known[bare] for bare, own in spellings.items() if bare in known and len(own) == 1}


def _observation(line: Line, lesson: ProjectLesson, echoes: bool) -> Observation:
    return Observation(
        id=f"{LEDGER}{line.mark.id}",
        project=lesson.project,
        lesson=lesson.id,
        kind="correction",
        origin=line.mark.id,
        host=LEDGER,
        session="",
        at=line.mark.at,
        headless=False,
        excerpt=excerpt(line.entry.wording),
        commands=(),
        skills=(),
        recorded=time.time(),
        echo=echoes,
    )
