import pytest

from self_evolve.history.authorship import split_by_author

PLAN = "# Plan\n\n## Steps\n\n- Always use the cache.\n\nNever skip the index."
BRIEF = "You are the release worker.\n\nRules:\n" + "- Never push before the coordinator has agreed to it.\n" * 9


@pytest.mark.parametrize(
    "text",
    [
        "<system_instruction>\nAlways work in this folder.\n</system_instruction>",
        "<workspace-rules>\nAlways work in this folder, and this wrapper was cut",
        "<context>Never use tabs.</context>",
        '{"task_id":"a1","description":"Never use the cache"}',
        '[{"event": "done"}]',
        "Operation stopped by hook: Warning!\n\nTo suppress this, always run the reset.",
        "PostToolUse:Edit hook error: never use var",
        "[[ ## question ## ]]\n\nWhat is 2+2?",
        "[SYSTEM: always continue]",
        "The user wants to clarify these questions.\n    Always ask what they mean.",
        "npm WARN deprecated request@2\nDo not use request. Always use fetch.\nnpm WARN done",
        PLAN,
        BRIEF,
    ],
)
def test_nobody_typed(text):
    assert split_by_author(text).own == ""


@pytest.mark.parametrize(
    ("text", "own"),
    [
        ("<a_b>\nAlways X.\n</a_b>\n<c-d x='1'>Never Y.</c-d>\n\nUse pnpm.", "Use pnpm."),
        ("<open_files>a.py</open_files>\n<user_query>Use pnpm.</user_query> Be brief.", "Use pnpm."),
        (f"Implement this:\n\n{PLAN}", "Implement this:"),
        (f"{PLAN}\n\nAlso, never use npm.", "Also, never use npm."),
        (f"{PLAN}\n\nAlso, never use npm.".replace("\n", "\r\n"), "Also, never use npm."),
        ("We got some feedback:\nAlways check for nil.\n\nlet's discuss", "We got some feedback:\n\nlet's discuss"),
        ("Look:\n```\nnever do this\n```\nUse pnpm.", "Look:\n\nUse pnpm."),
        ("$ make\nerror: no rule\n\nTo fix it, always run:\n  make clean\n\nNever use make.", "Never use make."),
        ("Kim wrote this in the chat:\nAlways use tabs.", "Kim wrote this in the chat:"),
        ("> Always use yarn.\n\nNo, use pnpm", "No, use pnpm"),
        ("it logs 2026-01-02 10:11:12 WARN never retry\nwhy is that?", "it logs\nwhy is that?"),
    ],
)
def test_the_persons_words_beside_a_wrapper_or_a_paste_are_kept(text, own):
    assert split_by_author(text).own == own


@pytest.mark.parametrize(
    "text",
    [
        "Use <button> and not <div>text</div> for actions.",
        "1. yes\n2. no, use pnpm\n\nAnd: never commit the lockfile",
        "You are the one who broke it, so never touch that file.",
        "The user has to log in first.",
        'No, always use keys like {"user_id": 1} in responses.',
        "No, always write dates as 2024-01-01 12:00:00 in logs.",
        "As I said before:\nAlways use tabs.",
        "#5 is fine\n#6 always validate the id",
        "When handling errors: always wrap them.",
        "Always wrap pages in <app-shell>, not in a div.",
    ],
)
def test_what_a_person_types_is_left_whole(text):
    assert split_by_author(text).own == text
