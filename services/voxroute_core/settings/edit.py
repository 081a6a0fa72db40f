"""A change of the settings, before it is applied."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar, cast

from voxroute_core.settings.section import Section, SectionId

Sections = Mapping[SectionId, Section]
_SectionT = TypeVar("_SectionT", bound=Section)


@dataclass(frozen=True, repr=False)
class Edit:
    running: Sections
    """The sections that the server's components hold."""
    edited: Sections
    """They differ only in what can change now."""
    changed_files: Collection[Path]
    """Of `Section.watched_files`: those that are new, gone or different."""

    def of(self, section: _SectionT) -> _SectionT:
        """What a running section would become."""
        (found,) = (self.edited[id_] for id_, each in self.running.items() if each is section)
        return cast(_SectionT, found)

    def adopt(self) -> None:
        for id_, running in self.running.items():
            running.adopt(self.edited[id_])


def changed_keys(before: Sections, after: Sections) -> list[str]:
    return [
        prefix + key
        for (prefix, kind), section in before.items()
        for key in kind.model_fields
        if getattr(section, key) != getattr(after[prefix, kind], key)
    ]


def without_restart(running: Sections, wanted: Sections) -> Sections:
    """As much of what is wanted as a running server can take up."""
    reloading = {prefix + key for prefix, kind in running for key in kind.reloading_keys()}
    pending = set(changed_keys(running, wanted)) - reloading
    possible = {}
    for (prefix, kind), section in running.items():
        changing = {k for k in kind.reloading_keys() if not kind.must_wait(k, prefix, pending)}
        kept = kind.model_fields.keys() - changing
        possible[prefix, kind] = wanted[prefix, kind].keeping(section, kept)
    return possible
