"""Well-known choices that exclude each other, which no comparison of words could discover."""

from functools import cache

from self_evolve.text.terms import terms

_TOOLS = ("npm pnpm yarn bun", "pip uv poetry conda pipenv", "jest vitest mocha", "pytest unittest", "docker podman")
_STYLES = (
    "tabs spaces",
    "single double",
    "camelcase snake_case kebab pascalcase",
    "absolute relative",
    "rebase merge",
    "lowercase uppercase",
    "sync async",
    "american british",
)


@cache
def alternatives() -> tuple[frozenset[str], ...]:
    return tuple(frozenset(terms(group)) for group in (*_TOOLS, *_STYLES))


@cache
def tools() -> frozenset[str]:
    return frozenset(terms(" ".join(_TOOLS)))
