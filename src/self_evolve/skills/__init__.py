"""SKILL.md files: reading, editing, checking and finding them."""
