"""A guard matches the commands that a line would run, and not its text."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from self_evolve.errors import Problem
from self_evolve.guards.from_sentence import guards_for
from self_evolve.guards.match import fits
from self_evolve.guards.rules import Guard, require_valid
from self_evolve.guards.shell_line import Line

A = "git commit --amend"


def stops(line, command=A, *, has_passed=False, **fields):
    return bool(Guard(command=command, say="No.", **fields).pattern.stops(Line(line), [], lambda: has_passed))


RUNS = [
    *(A, f"git add . && {A} --no-edit", f"false || {A}", f"ls; {A}", f"ls\n{A}", f"ls\r\n{A}\r\n", f"sleep 1 & {A}"),
    *(f"yes | {A}", f"{A} 2>&1 | tail", f"{A}>log", f">log {A}", f"(cd x && {A})", f"{{ ls; {A}; }}", f"! {A}"),
    *(f"echo $({A})", f'echo "$({A})"', f"echo `{A}`", f"x=$({A})", f"cat <({A})", f"echo ${{x:-$({A})}}"),
    *(f"bash -lc '{A}'", f'/bin/sh -c "ls && {A}"', f"bash -o pipefail -c '{A}'", f"bash -c \"sh -c '{A}'\""),
    *(f"eval '{A}'", f"bash <<'E'\n{A}\nE", f"sh <<< '{A}'", f"cat <<E\n$({A})\nE", f"cat <<-E\n\ttext\n\tE\n{A}"),
    *(f"A=1 B='x y' {A}", f"env -u X A=1 {A}", f"timeout -s KILL 5 {A}", f"sudo -u me nice -n 5 {A}", f"time {A}"),
    *(f"command {A}", f"ls | xargs -n 1 {A}", f"find . -exec {A} \\;", f"vault exec --env dev -- {A}"),
    *(f"/usr/bin/{A}", f"\\{A}", "git -C '/a b' -c x=y --no-pager commit --amend", "git commit -am x --amend"),
    *("git commit \\\n  --amend", "'git' com\"mit\" '--amend'", "git --git-dir x commit --amend"),
    *(f"if true; then {A}; fi", f"for x in a b; do {A}; done", f"case x in x) {A};; esac", f"echo $((1<<2))\n{A}"),
    *(f"# it's so\n{A}", f"echo a#b; {A}", "git commit -m \"$(cat <<'E'\nIt's (so\nE\n)\" --amend"),
    *(f"sudo -Eu me {A}", f"xargs -rn 1 {A}", f"xargs -n1 {A}", f"direnv exec . {A}", f"git rebase -x '{A}' main"),
]
MENTIONS = [
    *(f"cat <<E\n  E\n{A}\nE", f"cat <<E\n\tE\n{A}\nE", f"{A} -h", f"{A} --dry-run", f"python -c x -m {A}"),
    *(f"echo {A}", f"echo '{A}'", f'echo "a; {A}"', f"grep -r '{A}' .", f"echo '$({A})'", f'echo "\\$({A})"'),
    *(f"git commit -m '{A}'", "git commit -m --amend", "git commit -am --amend", "git commit --message=--amend"),
    *(f"cat <<E\n{A}\nE", f"cat > f <<'E'\n$({A})\n`{A}`\nE", f"git commit -m \"$(cat <<'E'\n{A}\nE\n)\""),
    *(f"ls # ; {A}", f"echo \\; {A}", f"command -v {A}", f"bash script.sh '{A}'", f"x=({A})", f"echo $'a\\'; {A}'"),
    *("git commit", "git commit -- --amend", "git log commit --amend", f"{A} --help", f"my{A}", f"{A}ed"),
    *("git commit; echo --amend", "git commit > --amend", f"python <<E\n{A}\nE", "", "'", "$(", "<<"),
]


def test_a_command_is_found_wherever_the_shell_would_run_it():
    assert [line for line in RUNS if not stops(line)] == []


def test_a_mention_is_no_command():
    assert [line for line in MENTIONS if stops(line)] == []


@pytest.mark.parametrize(
    ("pattern", "stopped", "passed"),
    [
        ("git push", ["git -C a push -u origin x"], ["git stash push", "git --no-pager stash push", "git -C push log"]),
        ("git push --force", ["git push -f", "git push -uf origin x"], ["git push --force-with-lease"]),
        ("git push main", ["git push origin main"], ["git push origin mainly"]),
        ("rm -rf build", ["rm -fr dist ./build/", "rm -r -f build"], ["rm -r build", "rm -rf builder"]),
        ("gh pr create", ["gh -R a/b pr create", "gh pr --repo a/b create"], ["gh pr list --search create"]),
        ("tool --env=prod", ["tool --env prod"], ["tool --env dev"]),
        ("tool --env prod", ["tool --env=prod"], ["tool --env=dev"]),
        ("python -m pytest", ["python -m pytest -x"], ["python -m venv x"]),
        ("HUSKY=0 git commit", ["env HUSKY=0 git commit"], ["git commit"]),
        ("sudo", ["sudo ls"], ["ls sudo"]),
        ("git push --force", ["git push origin +main"], ["git push -fn", "git push origin main"]),
        ("git push origin main", ["git push origin HEAD:refs/heads/main"], ["git push origin main:mine"]),
        ("git checkout --", ["git checkout HEAD -- a.py"], ["git checkout main"]),
        ("git branch -D", ["git branch -df x", "git branch --delete --force x"], ["git branch -d x"]),
        ("git clean -fd", ["git clean -ffdxq"], ["git clean -fdn"]),
        ("git add .", ["git add ./"], ["git add ./a"]),
        ("gh pr merge --squash", ["gh pr merge -sd 1"], ["gh pr merge -r 1"]),
        ("gh pr create --base=main", ["gh pr create -B main"], ["gh pr create -B dev"]),
        ("go test -race", ["go test --race", "go test -race=true"], ["go test -c -a -e -r"]),
        ("kubectl delete", ["kubectl delete x --dry-run=none"], ["kubectl delete x --dry-run=client"]),
        ("npm install", ["npm i -D x"], ["npm run i"]),
        ("pip install", ["python3.12 -u -m pip install x"], ["python x.py -m pip install"]),
        ("./deploy.sh", ["bash -e deploy.sh"], ["bash -n deploy.sh", "bash other.sh deploy.sh"]),
        ("prisma db", ["bun x prisma db", "npx prisma@6 db", "pnpm --filter a exec prisma db"], ["npm i prisma db"]),
    ],
)
def test_options_may_be_spelled_and_ordered_in_any_way(pattern, stopped, passed):
    assert [line for line in [*stopped, *passed] if stops(line, pattern)] == stopped


def test_the_word_that_lets_a_command_through_must_be_its_own():
    lacking = [
        "gh pr create",
        "gh pr create --body --draft",
        "gh pr create; echo --draft",
        "gh pr create --draft=false",
    ]
    having = ["gh pr create --draft", "gh pr create -d", "gh pr create --title 'a b' --draft=true"]
    assert [line for line in lacking + having if stops(line, "gh pr create", unless=("--draft",))] == lacking
    assert not stops("uv run pytest", "pytest", unless=("uv",))
    assert [stops(f"go test {given}", "go test", unless=("-run",)) for given in ("-run X", "-v")] == [False, True]
    assert [stops(f"tool {given}", "tool", unless=("-it",)) for given in ("-ti", "-i")] == [False, True]
    assert [stops(f"tool --env={given}", "tool", unless=("dev",)) for given in ("dev", "prod")] == [False, True]


def test_a_needed_command_counts_only_where_its_success_is_certain():
    certain = [
        "C && P",
        "cd a && C 2>&1 && git add . && P",
        "(C) && P",
        "bash -c 'C' && P",
        "C &&\n  P",
        "timeout 9 C && P",
    ]
    certain += [
        "set -e; C; P",
        "set -o pipefail; C | tail && P",
        "C || exit 1; P",
        "C || { echo Failed; exit 1; }; P",
        "C && git apply --check x && P",
        "if C; then P; fi",
        "C && { ls; P; }",
    ]
    doubtful = [
        "P",
        "C; P",
        "C || P",
        "C | tail && P",
        "C & P",
        "P && C",
        "! C && P",
        "C || true && P",
        "true || C && P",
    ]
    doubtful += ["C -n && P", "set -e; set +e; C; P", "C || { echo Failed; }; P", "C || (exit 1); P"]
    doubtful += ["echo C && P", "if C; then ls; else P; fi", "if C; then ls; fi; P", "C && sed -i s/a/b/ f && P"]

    def is_stopped(line, **options):
        return stops(
            line.replace("C", "make check").replace("P", "git push"), "git push", needs="make check", **options
        )

    assert [line for line in certain + doubtful if is_stopped(line)] == doubtful
    assert not is_stopped("P", has_passed=True)
    assert is_stopped("sed -i s/a/b/ f; P", has_passed=True)


def test_a_lines_success_shows_that_of_the_needed_command_unless_something_hides_it():
    pattern = Guard(command="git push", needs="pnpm check", say="No.").pattern
    shown = ["pnpm check", "pnpm run check > log 2>&1\n", "ls; pnpm check --all && echo ok"]
    hidden = ["pnpm check | tail", "pnpm check || true", "pnpm check; ls", "pnpm check &", "echo $(pnpm check)"]
    assert [line for line in shown + hidden if pattern.is_met_by(Line(line))] == shown


@given(st.lists(st.sampled_from([*"'\"`\\$(){}<>|&;#=\n ", "<<", "$(", "if", "fi", "bash -c ", "eval ", A])))
@settings(deadline=None, database=None)
def test_any_text_can_be_parsed(pieces):
    assert all(command.words for command in Line("".join(pieces)).commands)


def test_deep_nesting_ends_the_parse_and_keeps_what_was_found():
    for opening in ("$(", "( ", '"$(', "eval "):
        assert stops(f"{A}; " + opening * 3000)


@pytest.mark.parametrize(
    ("glob", "inside", "outside"),
    [
        ("generated/**", ["generated/a", "generated/a/b.ts"], ["src/generated/a", "generated.ts", "generated"]),
        ("*.lock", ["a.lock", "x/y/a.lock"], ["a.lock.md"]),
        ("/a.lock", ["a.lock"], ["x/a.lock"]),
        ("dist/", ["dist/a", "x/dist/a"], ["distant/a"]),
        ("**/gen/*.p?", ["gen/a.py", "x/gen/a.pl"], ["gen/x/a.py"]),
        ("app/[id]/**", ["app/[id]/page.tsx"], ["app/i/page.tsx"]),
    ],
)
def test_a_glob_reads_as_in_gitignore(glob, inside, outside):
    assert [path for path in inside + outside if fits(path, glob)] == inside


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({}, "either a command or a path"),
        ({"command": "a", "path": "b"}, "either a command or a path"),
        ({"command": "a", "say": " "}, "needs a message"),
        ({"command": "a", "say": "Hidden\u202e"}, "hidden characters"),
        ({"command": "a && b"}, "not one plain command"),
        ({"command": "a 'b"}, "quote"),
        ({"command": "--amend"}, "start with a program"),
        ({"command": "git push*"}, "wildcards"),
        ({"command": "a --b", "unless": ("--b",)}, "never stop"),
        ({"command": "make", "needs": "make check"}, "nothing could satisfy"),
        ({"path": "../x"}, "inside the project"),
        ({"path": "*.{a,b}"}, "choices"),
        ({"path": "x", "needs": "make"}, "for a command"),
    ],
)
def test_a_guard_that_could_not_work_is_refused_with_the_cause(fields, cause):
    with pytest.raises(Problem, match=cause):
        require_valid(Guard(**{"say": "No.", **fields}))


@pytest.mark.parametrize(
    ("rule", "titles"),
    [
        ("Never run `git commit --amend`; use `git commit` again.", [f"`{A}`"]),
        ("Never use git commit --amend", [f"`{A}`"]),
        ("**Don’t** pass `--no-verify` to `git commit`.", ["`git commit --no-verify`"]),
        ("Use `pnpm install`, not `npm install <name>`.", ["`npm install`"]),
        ("Use `uv run pytest` instead of `pytest`.", ["`pytest` without `uv`"]),
        ("`terraform destroy` is forbidden.", ["`terraform destroy`"]),
        ("Always pass `--draft` to `gh pr create`.", ["`gh pr create` without `--draft`"]),
        ("Never run `gh pr create` without `--draft`.", ["`gh pr create` without `--draft`"]),
        ("Always open PRs with `gh pr create --draft`.", ["`gh pr create` without `--draft`"]),
        ("Run `make check` before `git push`.", ["`git push` until `make check` has succeeded"]),
        ("Before pushing, run `make check`.", ["`git push` until `make check` has succeeded"]),
        ("Don't forget to run `make check` before you commit.", ["`git commit` until `make check` has succeeded"]),
        ("No `git push` unless `make check` has passed.", ["`git push` until `make check` has succeeded"]),
        ("Never push without running `make check`.", ["`git push` until `make check` has succeeded"]),
        ("Do not edit `generated/**` by hand; run `make gen`.", ["edits to `generated/**`"]),
        ("Run `make check`.", []),
        ("Never use `any` in `src/`.", []),
        ("Never call `os.getcwd()`.", []),
        ("Don't forget `git pull`.", []),
        ("Never `git push` to main.", []),
        ("When a review is open, never `git rebase`.", []),
        ("Never push directly to `main`.", []),
        ("The rewind does not use `git reset`.", []),
        ("Don't touch `Parse` in `src/parser.go`.", []),
        ("Write short commit messages.", []),
    ],
)
def test_a_rules_code_spans_and_stance_give_its_guard(rule, titles):
    assert [guard.title for guard in guards_for(rule)] == [f"Stop {title}." for title in titles]
