"""A change of the settings, before it is applied."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar, cast

from voxroute_core.settings.section import Section, SectionId

_SectionT = TypeVar("_SectionT", bound=Section)


@dataclass(frozen=True, repr=False)
class Edit:
    running: Mapping[SectionId, Section]
    """The sections that the server's components hold."""
    edited: Mapping[SectionId, Section]
    changed_files: Collection[Path]
    """Of `Section.watched_files`: those that are new, gone or different."""

    def of(self, section: _SectionT) -> _SectionT:
        """What a running section would become."""
        (found,) = (self.edited[id_] for id_, each in self.running.items() if each is section)
        return cast(_SectionT, found)

    def changed_keys(self, *, reloading: bool) -> list[str]:
        return [
            prefix + key
            for (prefix, kind), running in self.running.items()
            for key in kind.model_fields
            if (key in kind.reloading_keys()) == reloading
            and getattr(running, key) != getattr(self.edited[prefix, kind], key)
        ]

    def adopt(self) -> None:
        for id_, running in self.running.items():
            running.adopt(self.edited[id_])
