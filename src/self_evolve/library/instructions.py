"""Chooses the section of an instruction file for a rule, and adds the rule there."""

from collections.abc import Sequence

from self_evolve.library.headings import fitting_section, general_section
from self_evolve.library.sections import sections_of
from self_evolve.skills import edit

_NEW_GENERAL_HEADING = "General rules"


def heading_for(text: str, rule: str, *, about_a_command: bool = False) -> str | None:
    """Returns the heading under which a maintainer would put the rule, else that of the general rules, else None."""
    sections = sections_of(text)
    section = fitting_section(sections, rule, about_a_command=about_a_command) or general_section(sections)
    return (section.title or None) if section else None


def with_rules(data: bytes, rules: Sequence[str], heading: str | None, *, ordered: bool = False) -> bytes:
    """Adds each rule as a list item at the end of that section's own text. A missing section is made.

    With no heading, or one that a tool generates, the rules go with the general ones.
    """
    sections = sections_of(data.decode(errors="replace"))
    title = edit.heading_title(heading or "")
    section, general = sections.named(title), general_section(sections)
    if section is None and (not title or sections.is_generated(title)):
        section = general or sections.named(_NEW_GENERAL_HEADING)
        has_headings = sections.generated_titles or any(one.title for one in sections.editable)
        title = _NEW_GENERAL_HEADING if has_headings else ""
    if section is None:
        new = f"{'#' * sections.new_level} {title}" if title else ""
        return edit.add_items(data, rules, sections.end, heading=new, ordered=ordered)
    # Numbered general rules go on being numbered. Elsewhere numbers mean steps, and a rule is not the next step.
    numbers_its_rules = section == general and [block.kind for block in section.blocks[-1:]] == ["ordered_list"]
    return edit.add_items(data, rules, section.end, ordered=ordered or numbers_its_rules)
