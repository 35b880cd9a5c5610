import pytest

FILES = {
    "src/shop/cart.py": "",
    "src/shop/__init__.py": "",
    "src/shop/pay/card.py": "",
    "docs/guide/style.md": "",
    "scripts/release.sh": "",
    "bin/setup.sh": "",
    ".ruff.yaml": "",
    ".gitignore": "reports/\n*.sqlite.json\n",
}
TASKS = {
    "package.json": {"scripts": {"test:unit": "a", "build": "b"}, "devDependencies": {"vitest": "1"}},
    "web/package.json": {"scripts": {"storybook": "c"}},
    "Makefile": "VERSION := 1\n.PHONY: lint\nlint check-all: a\n\techo\ndocker-%:\n\techo\n",
    "justfile": 'set shell := ["sh"]\nalias t := tests\ntests *args="a:b":\n  echo\n',
    "mise.toml": '[tasks."db:seed"]\nalias = "seed"\nrun = "x"\n',
    "mise-tasks/lint/go": "",
}


@pytest.mark.parametrize(
    ("line", "fix"),
    [
        ("See `docs/style.md`.", "Change it to `docs/guide/style.md`."),
        ("See docs/style.md, then start.", "Change it to `docs/guide/style.md`."),
        ("Read [the guide](docs/guide/styles.md#top).", "Change it to `docs/guide/style.md`."),
        ("Linters are in `.ruff.yml`.", "Change it to `.ruff.yaml`."),
        ("Totals: `src/shop/Cart.py:12`", "Change it to `src/shop/cart.py`."),
        ("```sh\n./scripts/releas.sh 1.0\n```", "Change it to `scripts/release.sh`."),
        ("Start from `/Users/kim/shop/src/shop/cart.py`.", "Change it to `src/shop/cart.py`."),
        ("- `shop/pay/refunds`: what is paid back", "Correct the path, or remove the line."),
        ("The rates are in `tax.py`.", "Correct the path, or remove it."),
        ("Run `bin/deploy.sh` last.", "Correct the path, or remove it."),
        ("Before you create a page, read `docs/pages.md`.", "Correct the path, or remove it."),
        ("Never edit `src/shop/ledger.py`.", "Correct the path, or remove it."),
        ("Lint rules live in `.eslintrc.json`.", "Correct the path, or remove it."),
        ("Run `npx tsx scripts/seed.ts`.", "Correct the path, or remove it."),
        ("See `src/admin/__init__.py`.", "Correct the path, or remove it."),
        ("Handlers live in `server/handlers/`.", "Correct the path, or remove it."),
    ],
)
def test_a_dead_path_is_found_with_its_near_match(audit, line, fix):
    [found] = audit({**FILES, "CLAUDE.md": f"# Shop\n\n{line}\n"})
    assert (found.code, found.line, found.next_step) == ("DEAD_PATH", 3 + line.startswith("```"), fix)


def test_what_need_not_exist_is_not_dead(codes):
    lines = [
        "`cart.py`, `pay/card.py`, `shop/pay`, `src/shop/cart`, `./docs/guide/` and `src/shop/cart.py::Cart` exist.",
        "Placeholders: `src/<name>/a.py`, `src/shop/{name}.py`, `src/foo.py`, `path/to/x.py`, `src/shop/mytool.py`.",
        "Globs: `src/**/*.ts`. Addresses: https://example.org/docs/gone.md, `github.com/shop/gone.md`, `/api/orders`.",
        "Name tests after the module, e.g. `src/shop/test_cart.py`.",
        "Built files: `dist/index.js`, `src/generated/api.py`, `.env.local`, `node_modules/a/b.js`.",
        "See `reports/daily.md` and `docs/state.sqlite.json`.",
        "Rebase on `origin/main`, and push to a branch such as `docs/rewrite`. Send `application/json`.",
        "We use `Node.js`, `os.path`, `console.log` and `@types/node`. Open an issue in `docs/community`.",
        "The build writes\n`docs/api.md`.",
        "Publish `docs/api.md`.",
        "`src/shop/basket.py` no longer exists. Never import `src/shop/db.py`.",
        "Read `docs/mine.md` if it exists. Read `~/notes/shop.md` and `../other/README.md`.",
        "Plans go in `docs/plans/`. Import helpers from `dates/locale/de.js`.",
        "## Don't\n\n- Add `src/shop/misc.py`\n\n## More",
        "<!-- See `docs/commented.md` -->",
        "```python\nopen('docs/in_code.md')\n```",
        "<!-- tool:start -->\nSee `docs/tool.md`, and `make tool`.\n<!-- tool:end -->",
    ]
    assert codes({**FILES, "CLAUDE.md": "\n\n".join(lines)}) == []


def test_files_for_a_part_of_the_project_are_checked_from_their_folder_and_samples_are_not(codes):
    text = "See `pay/card.py` and `pay/cheque.py`.\n"
    files = dict.fromkeys(["src/shop/AGENTS.md", "tests/fixtures/a/AGENTS.md", "reports/CLAUDE.md"], text)
    rule = {".claude/rules/pay.md": f"---\npaths: [src/**]\n---\n{text}"}
    assert codes({**FILES, **files, **rule}) == [
        ("DEAD_PATH", ".claude/rules/pay.md", 4),
        ("DEAD_PATH", "src/shop/AGENTS.md", 1),
    ]


def test_a_user_level_file_is_about_no_repository(audit, home):
    [found] = audit({"../../.claude/CLAUDE.md": "See `docs/plan.md`.\nRun `make x-y`.\nRead `~/notes/style.md`.\n"})
    assert (found.code, found.path, found.line) == ("DEAD_PATH", str(home / ".claude/CLAUDE.md"), 3)


@pytest.mark.parametrize(
    ("command", "message", "near"),
    [
        ("npm run test:units", "No package.json has the script `test:units`.", "Change it to `test:unit`."),
        ("CI=1 pnpm --filter web lint", "No package.json has the script `lint`.", ""),
        ("cd web && yarn run story-book", "No package.json has the script `story-book`.", "Change it to `storybook`."),
        ("make -j4 check", "No Makefile has the target `check`.", "Did you mean `check-all`?"),
        ("make relint", "No Makefile has the target `relint`.", "Did you mean `lint`?"),
        ("just test", "No justfile has the recipe `test`.", "Change it to `tests`."),
        ("mise run lint:rust", "mise has no task `lint:rust`.", ""),
    ],
)
def test_a_dead_script_or_target_is_found(audit, command, message, near):
    [found] = audit({**TASKS, "AGENTS.md": f"```bash\n{command}  # first\n```\n"})
    assert (found.code, found.line, found.message) == ("DEAD_COMMAND", 2, message)
    assert found.next_step == (near or "Correct the command, or remove it.")
    assert found.fixable == near.startswith("Change")


def test_commands_that_exist_or_cannot_be_known_are_not_dead(codes):
    fine = "npm run storybook;npm install;pnpm build;bun run vitest;bun test;npm run <script>;make lint;make docker-up"
    fine += ";make VERSION=2;just t;just --list;mise run seed;mise run lint:go;mise install;npm run x-y --if-present"
    text = " ".join(f"`{one}`" for one in fine.split(";")) + "\n\n```\nmake sure\njust run all of the tests\n```\n"
    assert codes({**TASKS, "AGENTS.md": f"{text}\nDo not run `make deploy`."}) == []
    unknown = {"web/package.json": "", "Makefile": "include $(SDK)/rules\n", "mise.toml": ""}
    assert codes({**unknown, "AGENTS.md": "`npm run gone` `make gone` `mise run gone`"}) == []


def test_a_skill_that_nothing_has_is_found(audit):
    skill = "---\nname: ship-it\ndescription: Ships.\n---\n"
    text = (
        "Use the `ship-it` skill.\nUse the `shipit` skill.\nLoad the code-tour skill.\nRun `/review` and use `/health`."
    )
    found = audit({".claude/skills/ship-it/SKILL.md": skill, "CLAUDE.md": text}, hosts=["claude"])
    assert [(one.code, one.line, one.next_step) for one in found] == [
        ("DEAD_SKILL", 2, "Change it to `ship-it`."),
        ("DEAD_SKILL", 3, "Add the skill, or remove the mention."),
    ]


def test_a_dead_import_is_an_error_and_other_uses_of_the_sign_are_not(audit, project):
    text = (
        "@docs/gone.md\n\nSee @docs/style.md\n\nAsk @kim about @types/node, @pytest.fixture, `@a.md` and @~/mine.md\n"
    )
    gone, moved = audit({**FILES, "CLAUDE.md": text})
    assert (gone.code, gone.severity, gone.path, gone.line) == ("DEAD_IMPORT", "error", str(project / "CLAUDE.md"), 1)
    assert gone.message == "`@docs/gone.md` loads nothing: there is no such file."
    assert (moved.line, moved.next_step) == (3, "Change it to `@docs/guide/style.md`.")


def test_a_comment_silences_one_line_for_all_codes_or_for_those_named(codes):
    lines = [
        "See `docs/one.md`. <!-- self-evolve: ignore -->",
        "<!-- self-evolve: ignore DEAD_PATH, DRIFT -->",
        "See `docs/two.md`.",
        "See `docs/three.md`.",
        "See `docs/four.md`. <!-- self-evolve: ignore DRIFT -->",
        "```sh\nmake gone  # self-evolve: ignore\n```",
    ]
    assert codes({**FILES, "CLAUDE.md": "\n".join(lines)}) == [("DEAD_PATH", "CLAUDE.md", line) for line in (4, 5)]


@pytest.mark.parametrize(("start", "end"), [("\ufeff", "\r\n"), ("", "\r")])
def test_a_file_as_people_save_it_gives_the_same_lines(codes, project, start, end):
    (project / "CLAUDE.md").write_bytes((start + end.join(["@docs/gone.md", "", "See `docs/lost.md`."])).encode())
    assert codes(FILES) == [("DEAD_IMPORT", "CLAUDE.md", 1), ("DEAD_PATH", "CLAUDE.md", 3)]


@pytest.mark.parametrize("line", ["不要创建 `src/shop/utils/` 目录。", "Lege niemals eine `src/shop/util.py` an."])
def test_in_another_language_a_path_in_a_sentence_is_only_a_note(audit, line):
    found = audit({**FILES, "CLAUDE.md": f"{line}\n\n@docs/设计.md\n"})
    assert [(one.code, one.severity) for one in found] == [("DEAD_IMPORT", "error"), ("DEAD_PATH", "note")]


def test_a_link_to_nothing_and_a_lost_accent_are_named(codes, project):
    (project / "CLAUDE.md").symlink_to("RULES.md")
    (project / "AGENTS.md").write_bytes("# Shop\n\nThe café is closed.\n".encode("cp1252"))
    assert codes() == codes(paths=[project]) == [("DANGLING_LINK", "CLAUDE.md", None), ("NOT_TEXT", "AGENTS.md", 3)]


def test_a_file_in_utf_16_is_named(codes, project):
    (project / "CLAUDE.md").write_text("See `docs/lost.md`.", encoding="utf-16")
    assert codes() == [("NOT_TEXT", "CLAUDE.md", 1)]
