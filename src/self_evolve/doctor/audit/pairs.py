"""Two rules that one host gets in the same session, and that say the same or the opposite."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice

from msgspec import Struct

from self_evolve.doctor.audit.audit import Audit, Document
from self_evolve.doctor.audit.cues import SPAN
from self_evolve.doctor.audit.results import Result, line_repair, quoted, result
from self_evolve.doctor.audit.rules import names_a_part, rules_of, scope_of
from self_evolve.doctor.findings import Severity
from self_evolve.hosts.names import HOSTS
from self_evolve.library.rules import meaning_of, says_all_of, wording
from self_evolve.skills.statements import Statement
from self_evolve.text.gist import Gist, are_opposite, gist
from self_evolve.text.index import TermIndex
from self_evolve.text.sentences import counted, listed
from self_evolve.text.terms import is_specific, likeness, overlap, vocabulary, weight
from self_evolve.text.tokens import tokens

_CONDITION = re.compile(r"\b(?:if|when|whenever|unless|except|only|otherwise|during|while|for|in|on|inside)\b", re.I)
_GENERAL = vocabulary(
    """rules notes general important guidelines conventions style misc miscellaneous tips practices development
    workflow instructions reminders summary checklist overview guide tooling dependencies setup commands critical
    preferences standards principles claude agents md gotchas key quick reference formatting git"""
)
_MOST_RULES, _MOST_PER_TERM = 3000, 20
_ONE_SUBJECT = 0.25
_MOST_LISTED = 3
_LONGEST_COMPARED = 160


class _Rule(Struct, frozen=True):
    document: Document
    statement: Statement
    text: str
    meaning: Gist
    hosts: frozenset[str]

    def place_for(self, other: "_Rule") -> str:
        return f"line {self.statement.line}" + ("" if self.document is other.document else f" of {self.document.path}")


def repeated_and_opposed_rules(audit: Audit) -> Iterator[Result]:
    index: TermIndex[_Rule] = TermIndex(_MOST_PER_TERM)
    first_worded: dict[tuple[str, ...], list[_Rule]] = defaultdict(list)
    repeats: dict[tuple[Document, Document], dict[int, tuple[_Rule, _Rule]]] = defaultdict(dict)
    for rule in islice(_rules(audit), _MOST_RULES):
        related = _subject(rule).union(*rule.meaning.alternatives)
        near = index.near(related) if len(rule.text) <= _LONGEST_COMPARED else []
        earlier = [one for one in (*first_worded[wording(rule.text)], *near) if one.hosts & rule.hosts]
        if same := next((one for one in earlier if _repeats(rule, one)), None):
            repeats[rule.document, same.document].setdefault(rule.statement.line, (rule, same))
            continue
        if opposite := next((one for one in earlier if _contradicts(rule, one)), None):
            yield _contradiction(rule, opposite)
        first_worded[wording(rule.text)].append(rule)
        if len(rule.text) <= _LONGEST_COMPARED:
            index.add(rule.meaning.terms, rule)
    for pairs in (list(by_line.values()) for by_line in repeats.values()):
        rule, same = pairs[0]
        is_a_copy = rule.document is not same.document and len(pairs) > _MOST_LISTED
        yield from [_copy(rule, same, len(pairs))] if is_a_copy else (_repeat(*pair) for pair in pairs)


def files_loaded_twice(audit: Audit) -> Iterator[Result]:
    for host in (host for host in audit.hosts if host in audit.views.present):
        for load in (load for load in audit.loads[host] if load.times > 1):
            cost = counted(tokens(load.size - load.size // load.times), "token")
            message = f"{HOSTS[host]} loads it again through an import, which costs about {cost} in every session."
            fix = "Where a file does nothing but import it, make that file a link to it."
            yield result("LOADED_TWICE", "note", load.document, 1, message, fix, hosts=(host,))


def _rules(audit: Audit) -> Iterator[_Rule]:
    for document in (one for one in audit.top_documents if one.is_prose and one.kind != "memory"):
        hosts = frozenset(audit.readers(document))
        for statement in rules_of(document) if hosts else ():
            yield _Rule(document, statement, meaning_of(statement), gist(meaning_of(statement)), hosts)


def _subject(rule: _Rule) -> frozenset[str]:
    """Returns the terms by which to find like rules. A common verb would bring up most of the file."""
    return frozenset(filter(is_specific, rule.meaning.terms)) or rule.meaning.terms


def _repeats(rule: _Rule, earlier: _Rule) -> bool:
    is_worded_alike = wording(rule.text) == wording(earlier.text)
    if not is_worded_alike and rule.meaning.terms != earlier.meaning.terms:
        return False
    is_a_rule_alone = rule.meaning.weight >= 1 and (rule.statement.is_whole_bullet or len(rule.text.split()) > 4)
    return is_a_rule_alone and says_all_of(earlier.text, rule.text) and not _are_parallel(rule, earlier)


def _contradicts(rule: _Rule, earlier: _Rule) -> bool:
    """Whether both cannot be followed. Each may hold in a case of its own, so they must be about the very same."""
    is_same_line = rule.document is earlier.document and rule.statement.line == earlier.statement.line
    if is_same_line or not are_opposite(rule.meaning, earlier.meaning):
        return False
    is_one_choice = not set(rule.meaning.alternatives).isdisjoint(earlier.meaning.alternatives)
    spans = [set(SPAN.findall(one.text)) for one in (rule, earlier)]
    is_alike = likeness(rule.meaning.terms, earlier.meaning.terms) >= _ONE_SUBJECT
    is_one_subject = is_one_choice or (is_alike and not (all(spans) and spans[0].isdisjoint(spans[1])))
    ours, theirs = _case_of(rule), _case_of(earlier)
    is_one_case = overlap(ours, theirs) == 1 if ours and theirs else weight(ours | theirs) < 1
    return is_one_subject and is_one_case and not _are_parallel(rule, earlier)


def _case_of(rule: _Rule) -> frozenset[str]:
    """Returns the terms that say where or when the rule holds."""
    found = _CONDITION.search(rule.text)
    return vocabulary(rule.text[found.end() :]) - _GENERAL if found else frozenset()


def _are_parallel(rule: _Rule, other: _Rule) -> bool:
    """Whether they stand under headings for different parts of the project, such as "Frontend" and "Backend"."""
    ours, theirs = scope_of(rule.statement), scope_of(other.statement)
    if ours != theirs and any(map(names_a_part, ours ^ theirs)):
        return True
    said = rule.meaning.terms | other.meaning.terms | _GENERAL
    own = [vocabulary(" ".join(one)) - vocabulary(" ".join(two)) for one, two in ((ours, theirs), (theirs, ours))]
    return all(any(map(is_specific, terms - said)) for terms in own)


def _contradiction(rule: _Rule, opposite: _Rule) -> Result:
    message = f"{quoted(rule.statement.text)} contradicts {opposite.place_for(rule)}: {quoted(opposite.statement.text)}"
    # A person's own file may be meant to overrule the team's, and a project's to overrule the one for all projects.
    is_meant = rule.document.kind != opposite.document.kind
    fix = "Remove one of the two, or say when each holds."
    return _on_pair("CONTRADICTION", is_meant, rule, opposite, message, fix)


def _repeat(rule: _Rule, same: _Rule) -> Result:
    """A rule in two files is a note, since each may be there for a host, or a person, that does not read the other."""
    message, fix = f"{quoted(rule.statement.text)} is also in {same.place_for(rule)}.", "Keep one of the two."
    if rule.document is not same.document:
        return _on_pair("REPEATED_RULE", True, rule, same, f"{message} {_who_gets_both(rule, same)}", fix)
    can_go = rule.statement.is_whole_bullet and wording(rule.text) == wording(same.text)
    title = f"Remove the second {quoted(rule.statement.text)} from {rule.document.path.name}."
    repair = line_repair(title, rule.document, {rule.statement.line: None}) if can_go else None
    return _on_pair("REPEATED_RULE", False, rule, same, message, fix).with_repair(repair)


def _copy(rule: _Rule, same: _Rule, count: int) -> Result:
    message = f"It repeats {counted(count, 'rule')} of {same.document.path}. {_who_gets_both(rule, same)}"
    fix = "Keep the rules in one file, and make the other a link to it."
    return _on_pair("REPEATED_RULE", True, rule, same, message, fix)


def _on_pair(code: str, is_meant: bool, rule: _Rule, other: _Rule, message: str, fix: str) -> Result:
    hosts, related = tuple(host for host in HOSTS if host in rule.hosts & other.hosts), (str(other.document.path),)
    severity: Severity = "note" if is_meant else "warning"
    return result(code, severity, rule.document, rule.statement.line, message, fix, hosts=hosts, related=related)


def _who_gets_both(rule: _Rule, other: _Rule) -> str:
    names = [name for host, name in HOSTS.items() if host in rule.hosts & other.hosts]
    return f"{listed(names)} {'get' if names[1:] else 'gets'} both."
