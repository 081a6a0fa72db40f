"""JSON Schemas of pydantic models, and of protocol messages in protobuf's JSON."""

from collections.abc import MutableSequence
from typing import Any

from google.protobuf.descriptor import FieldDescriptor
from google.protobuf.message import Message
from google.protobuf.message_factory import GetMessageClass
from pydantic import BaseModel
from pydantic.json_schema import JsonSchemaMode

Json = dict[str, Any]
Body = type[BaseModel] | type[Message]

_PLACE = "#/components/schemas/{model}"
_FLOAT: Json = {"anyOf": [{"type": "number"}, {"enum": ["NaN", "Infinity", "-Infinity"]}]}
_SCALARS: dict[int, Json] = {
    FieldDescriptor.CPPTYPE_BOOL: {"type": "boolean"},
    FieldDescriptor.CPPTYPE_STRING: {"type": "string"},
    FieldDescriptor.CPPTYPE_FLOAT: _FLOAT,
    FieldDescriptor.CPPTYPE_DOUBLE: _FLOAT,
    FieldDescriptor.CPPTYPE_INT32: {"type": "integer", "format": "int32"},
    FieldDescriptor.CPPTYPE_UINT32: {"type": "integer", "format": "uint32", "minimum": 0},
    FieldDescriptor.CPPTYPE_INT64: {"type": "string", "format": "int64"},
    FieldDescriptor.CPPTYPE_UINT64: {"type": "string", "format": "uint64"},
}


class Schemas:
    """Gives references, and collects what they refer to."""

    def __init__(self) -> None:
        self.by_name: dict[str, Json] = {}

    def of(self, body: Body, mode: JsonSchemaMode = "serialization") -> Json:
        if issubclass(body, Message):
            return self._message(body.DESCRIPTOR)
        schema = body.model_json_schema(ref_template=_PLACE, mode=mode)
        self.by_name |= schema.pop("$defs", {}) | {body.__name__: schema}
        return _reference(body.__name__)

    def _message(self, message: Any) -> Json:
        if message.full_name not in self.by_name:
            schema = self.by_name[message.full_name] = {"type": "object"}
            schema["properties"] = {f.json_name: self._field(f) for f in message.fields}
            choices = [[f.json_name for f in oneof.fields] for oneof in message.oneofs]
            if notes := [f"At most one of {', '.join(names)}." for names in choices if names[1:]]:
                schema["description"] = " ".join(notes)
        return _reference(message.full_name)

    def _field(self, field: Any) -> Json:
        if field.message_type and field.message_type.GetOptions().map_entry:
            value = self._value(field.message_type.fields_by_name["value"])
            return {"type": "object", "additionalProperties": value}
        value = self._value(field)
        # Protobuf 6.30 and 7 have no one attribute that tells a repeated field.
        default = getattr(GetMessageClass(field.containing_type)(), field.name)
        return {"type": "array", "items": value} if isinstance(default, MutableSequence) else value

    def _value(self, field: Any) -> Json:
        if field.message_type:
            return self._message(field.message_type)
        if enum := field.enum_type:
            self.by_name[enum.full_name] = {"type": "string", "enum": list(enum.values_by_name)}
            return _reference(enum.full_name)
        if field.type == FieldDescriptor.TYPE_BYTES:
            return {"type": "string", "contentEncoding": "base64"}
        return _SCALARS[field.cpp_type]


def _reference(name: str) -> Json:
    return {"$ref": _PLACE.format(model=name)}
