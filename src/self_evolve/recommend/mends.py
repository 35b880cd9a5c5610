"""Works out how the lines of an instruction file must change, once a failure's fix shows them to be wrong."""

import re

from self_evolve.learn.offline.fixes import Fix

_ORDERS_IT = re.compile(r"\b(?:always|all|every|must)\b", re.IGNORECASE)
_WARNS_OF_IT = re.compile(r"\b(?:not|never|don't|avoid|instead|no longer|except|wrong|without)\b", re.IGNORECASE)
_RUNS_IT = re.compile(r"\b(?:run|use|call|invoke|execute|start)", re.IGNORECASE)
_SAYS_IT_ALWAYS_WORKS = re.compile(r"always (?:safe|works)|never fails|pass(?:es)?[ -]through", re.IGNORECASE)
_LISTS_A_PATH = re.compile(r"\s*[-*+] `(?P<path>[\w.@/-]+/[\w.@-]+)/?`:? (?:[-–—] )?(?P<about>.+)")
_SENTENCE_BREAK = re.compile(r"(?<=[.!])\s+|(?<=[.!]\*\*)\s+")


def mended_lines(lines: list[str], fix: Fix) -> dict[str, str]:
    """Returns each wrong line with its replacement, the one that is most at fault first. "" removes a line."""
    if not fix.old or not fix.new:
        return {}
    return _add_wrapper_exception(lines, fix) or _fix_path_in_list(lines, fix) or _fix_mentions(lines, fix)


def _add_wrapper_exception(lines: list[str], fix: Fix) -> dict[str, str]:
    """Returns old and new lines that add the exception to a line that orders a wrapper for every command.

    The line also loses any promise that the wrapper always works.
    """
    wrapper = fix.old.split()[0]
    for line in lines if fix.kind == "unwrapped" else ():
        parts = _SENTENCE_BREAK.split(line)
        orders = [part for part in parts if f"`{wrapper}`" in part and _ORDERS_IT.search(part)]
        if orders and f"`{fix.new}" not in line and not _WARNS_OF_IT.search(orders[0]) and not line.endswith(":"):
            exception = f"The exception is `{fix.new}`: `{fix.old}` fails, so run `{fix.new}` without `{wrapper}`."
            order = orders[0] if orders[0].rstrip("*").endswith((".", "!")) else f"{orders[0]}."
            kept = [part for part in parts if part == orders[0] or not _SAYS_IT_ALWAYS_WORKS.search(part)]
            mended = " ".join(f"{order} {exception}" if part == orders[0] else part for part in kept)
            return {line: mended} | _fix_mentions(lines, fix)
    return {}


def _fix_path_in_list(lines: list[str], fix: Fix) -> dict[str, str]:
    """Returns old and new lines that correct a path in a list of folders, which may give only each path's end.

    If the list has the right path too, the two descriptions are joined.
    """
    items = [item for line in lines if fix.kind == "path" and (item := _LISTS_A_PATH.fullmatch(line))]
    old, new = fix.old.rstrip("/"), fix.new.rstrip("/")
    for wrong in (item for item in items if f"/{old}".endswith(f"/{item['path']}")):
        left_out = old.removesuffix(wrong["path"])
        right = new.removeprefix(left_out)
        if not new.startswith(left_out):
            continue
        if twin := next((item for item in items if item["path"] == right), None):
            mended = {twin[0]: f"{twin[0].rstrip('. ')}; {wrong['about']}", wrong[0]: ""}
        else:
            mended = {wrong[0]: wrong[0].replace(wrong["path"], right, 1)}
        return mended | {line: fixed for line, fixed in _fix_mentions(lines, fix).items() if line not in mended}
    return {}


def _fix_mentions(lines: list[str], fix: Fix) -> dict[str, str]:
    """Returns old and new lines for each mention of the wrong path, or of the wrong command in code."""
    if fix.kind not in ("instead", "option", "unwrapped", "path"):
        return {}
    old = re.escape(fix.old.rstrip("/"))
    is_command = fix.kind != "path"
    in_prose = re.compile(rf"(?<=`){old}(?=[ `])" if is_command else rf"(?<![\w./-]){old}(?![\w-]|\.\w)")
    in_block = re.compile(rf"(?:^|(?<=^\$ )|(?<=&& )){old}(?= (?![=:])|$)") if is_command else in_prose
    new = re.escape(fix.new.rstrip("/"))
    has_the_fix = re.compile(rf"`{new}[ `]" if is_command else rf"(?<![\w./-]){new}/?(?![\w/-])")
    mended, is_code = {}, False
    for line in lines:
        is_code ^= line.lstrip().startswith(("```", "~~~"))
        changed = (in_block if is_code else in_prose).sub(lambda _: fix.new.rstrip("/"), line)
        # A program's bare name, with no word about running it, may be that of a language or a package.
        only_names_it = " " not in fix.old and is_command and f"`{fix.old}`" in line and not _RUNS_IT.search(line)
        if changed != line and not (only_names_it or _WARNS_OF_IT.search(line) or has_the_fix.search(line)):
            mended[line] = changed
    return mended
