"""The protocol's enum values under the short lower-case names that people type."""

from dataclasses import dataclass
from typing import Any

from voxroute.v1 import backend_pb2, config_pb2, decision_pb2, events_pb2, voice_pb2


@dataclass(frozen=True)
class EnumNames:
    """Maps `HARDWARE_CPU` to `cpu` and back."""

    enum: Any
    prefix: str

    @property
    def choices(self) -> list[str]:
        return [self.name(number) for number in self.enum.values() if number]

    def name(self, number: int) -> str:
        # A newer server may send values that these stubs lack.
        if not number or number not in self.enum.values():
            return "unknown"
        return str(self.enum.Name(number)).removeprefix(self.prefix).lower()

    def number(self, name: str, option: str) -> Any:
        if name.lower() not in self.choices:
            raise ValueError(f"{option} must be one of {', '.join(self.choices)}, not {name!r}")
        return self.enum.Value(self.prefix + name.upper())


ENCODING = EnumNames(config_pb2.AudioEncoding, "AUDIO_ENCODING_")
GENDER = EnumNames(voice_pb2.Gender, "GENDER_")
HARDWARE = EnumNames(config_pb2.Hardware, "HARDWARE_")
OMISSION_KIND = EnumNames(events_pb2.OmissionKind, "OMISSION_KIND_")
STATE = EnumNames(backend_pb2.BackendState, "BACKEND_STATE_")
VERDICT = EnumNames(decision_pb2.Verdict, "VERDICT_")
VOICE_KIND = EnumNames(voice_pb2.VoiceKind, "VOICE_KIND_")


def gender_number(name: str | None) -> voice_pb2.Gender.ValueType:
    """Unspecified without a name."""
    return voice_pb2.Gender.ValueType(GENDER.number(name, "gender") if name else 0)
