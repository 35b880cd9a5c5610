"""Skills as people really write them, by folder. The hosts disagree on many."""


def skill(name, description="Use it.", more="", body="# Heading\n\nBody line.\n"):
    return f"---\nname: {name}\ndescription: {description}\n{more}---\n\n{body}"


_DESCRIPTIONS = {
    "plain": "Use it.",
    "colon": "Use when: a thing",
    "colon-wrapped": "Use when: a thing\n  and more: here",
    "colon-below": "Use when a thing\n  and more: here",
    "colon-last": "Use when:",
    "colon-and-hash": "Use when: a #b c",
    "hash": "Fix issue #12 now",
    "bracket": "[beta] Use it",
    "brace": "{a} b",
    "list": "[a, b]",
    "backtick": "`x` is it",
    "at": "@x is it",
    "star": "*x* is it",
    "two-phrases": '"a" and "b"',
    "inner-quotes": '"say "b" now"',
    "apostrophe": "'it's so'",
    "open-quote": '"never closed',
    "unindented": "a\nb c",
    "blank-description": "",
    "empty-description": '""',
    "number": "42",
    "long": "word " * 220 + "end",
    "longer": "word " * 400 + "end",
    "angles": "<a> " * 200 + "end",
    "emoji": "😀" * 600,
    "literal": '|\n  One <a> & "b" it\'s\n  Two  x',
    "dashes": "Before --- after",
}
_OTHER_KEYS = {
    "other-colon": "note: a: b\n",
    "nested-colon": "metadata:\n  a: b: c\n",
    "hints": "argument-hint: [a] [b]\n",
    "hint": "argument-hint: [a]\n",
    "broken": "just words\nmore: x\n",
    "tab": "metadata:\n\ta: b\n",
    "twice": "description: Second.\n",
    "manual": "disable-model-invocation: true\n",
    "manual-quoted": 'disable-model-invocation: "true"\n',
    "model-only": "user-invocable: false\n",
    "unsure": "user-invocable: nope\n",
    "paths": 'paths: "*.py"\n',
    "all-paths": "paths: '**'\n",
    "when": "when_to_use: On Fridays\n",
    "tools": "allowed-tools:\n  - Bash\n",
    "tool-map": "allowed-tools:\n  a: b\n",
    "metadata-text": "metadata: text\n",
    "unknown-keys": "version: 2\ntags: [a, b]\n",
}
_NAMES = {
    "folder": "another-name",
    "spaces": "With Spaces",
    "capitals": "UpperCase",
    "accent": "café",
    "slash": "a/b",
    "long-name": "n" * 65,
    "digits": "123",
    ".dot": "dot",
    "group/deep": "deep",
    "plain/inner": "inner",
}
_TEXTS = {
    **{name: skill(name, description) for name, description in _DESCRIPTIONS.items()},
    **{name: skill(name, more=more) for name, more in _OTHER_KEYS.items()},
    **{folder: skill(name) for folder, name in _NAMES.items()},
    "bom": "\ufeff" + skill("bom"),
    "blank-line": "\n" + skill("blank-line"),
    "crlf": skill("crlf").replace("\n", "\r\n"),
    "crlf-colon": skill("crlf-colon", "Use when: x").replace("\n", "\r\n"),
    "pasted": skill("pasted").replace("description: ", "description:\xa0"),
    "trailing-space": skill("trailing-space").replace("---\n", "--- \n"),
    "no-frontmatter": "# Title\n\nFirst paragraph.\n",
    "unclosed": "---\nname: unclosed\ndescription: Use it.\n\n# Title\n",
    "no-name": "---\ndescription: Use it.\n---\nBody\n",
    "no-description": "---\nname: no-description\n---\n\n# Title\n\nOne.\nTwo.\n\nThree.\nFour.\n",
    "empty": "",
}
ODD_SKILLS = {folder: text.encode() for folder, text in _TEXTS.items()} | {
    "latin": skill("latin", "Café").encode("cp1252"),
    "utf-16": skill("utf-16").encode("utf-16"),
}


def put(root, folder, content=None):
    path = root / folder / "SKILL.md"
    path.parent.mkdir(parents=True, exist_ok=True)
    content = skill(folder) if content is None else content
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path
