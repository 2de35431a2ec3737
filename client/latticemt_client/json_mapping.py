"""The schema's messages as JSON."""

from typing import Any

from google.protobuf.json_format import MessageToDict
from google.protobuf.message import Message


def _with_numbers(fields: dict[str, Any], descriptor: Any) -> dict[str, Any]:
    for name, value in fields.items():
        field = descriptor.fields_by_name[name]
        if field.type == field.TYPE_INT64:
            fields[name] = list(map(int, value)) if field.is_repeated else int(value)
        elif field.message_type:
            for each in value if field.is_repeated else [value]:
                _with_numbers(each, field.message_type)
    return fields


def as_dictionary(message: Message) -> dict[str, Any]:
    """A message with the schema's own field names. Counts are numbers, where protobuf's JSON has strings."""
    fields = MessageToDict(
        message, preserving_proto_field_name=True, always_print_fields_with_no_presence=True
    )
    return _with_numbers(fields, message.DESCRIPTOR)
