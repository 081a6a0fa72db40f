"""What every group of settings is built from."""

from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Annotated, Any, Self, TypeVar

from pydantic import AfterValidator, BeforeValidator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from voxroute_core.base.languages import canonical_tag


def _split_commas(value: object) -> object:
    if isinstance(value, str):
        return [item.strip() for item in value.split(",") if item.strip()]
    return value


_Item = TypeVar("_Item")
CommaList = Annotated[list[_Item], NoDecode, BeforeValidator(_split_commas)]
"""A list that a variable gives as `a,b,c`."""
Language = Annotated[str, AfterValidator(canonical_tag)]
UserPath = Annotated[Path, AfterValidator(Path.expanduser)]
RELOADS = object()
"""In a field's `Annotated`: it follows the file while the server runs, so keep no copy of it."""


class Section(BaseSettings):
    """A group of settings. Unknown keys are refused."""

    model_config = SettingsConfigDict(extra="forbid", frozen=True)

    @classmethod
    def settings_customise_sources(cls, *_: Any, **sources: Any) -> tuple[Any, ...]:
        # `SettingsLoader` reads the environment, under the section's own prefix.
        return (sources["init_settings"],)

    @classmethod
    def reloading_keys(cls) -> list[str]:
        return [key for key, field in cls.model_fields.items() if RELOADS in field.metadata]

    @classmethod
    def must_wait(cls, key: str, prefix: str, pending: Collection[str]) -> bool:
        """Whether a key that reloads depends on one of the settings that await a restart. An
        engine's voices depend on the rest of its section, such as a folder or a server."""
        return bool(prefix) and any(name.startswith(prefix) for name in pending)

    def watched_files(self) -> Iterable[Path]:
        """The voice files whose change counts as a change of this section."""
        return ()

    def keeping(self, running: Self, keys: set[str]) -> Self:
        """A copy that has these keys as `running` does."""
        kept = self.model_copy(update={key: getattr(running, key) for key in keys})
        kept.__pydantic_fields_set__ -= keys - running.model_fields_set
        return kept

    def adopt(self, edited: Self) -> None:
        """The one way in which a section changes. It is in place, so every holder sees it."""
        vars(self).update({key: getattr(edited, key) for key in self.reloading_keys()})
        self.__pydantic_fields_set__ = edited.model_fields_set
        self.__pydantic_private__ = edited.__pydantic_private__


SectionId = tuple[str, type[Section]]
"""What comes before its keys, such as `router.`, and its class."""
