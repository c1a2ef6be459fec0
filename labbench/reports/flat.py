"""A record can be composed of typed parts, and still be one flat object in JSON."""

from typing import Any

from pydantic import BaseModel, GetJsonSchemaHandler, SerializerFunctionWrapHandler, model_serializer
from pydantic.json_schema import JsonSchemaValue
from pydantic_core import CoreSchema


class Flat(BaseModel):
    """Each field must be a model, and no two of those may share a field's name."""

    @model_serializer(mode="wrap")
    def _flattened(self, dump: SerializerFunctionWrapHandler):  # type: ignore[no-untyped-def]
        # A return type would take the place of the record's fields in the API's schema.
        return {name: value for part in dump(self).values() for name, value in part.items()}

    @classmethod
    def __get_pydantic_json_schema__(cls, schema: CoreSchema, handler: GetJsonSchemaHandler) -> JsonSchemaValue:
        described = handler(schema)
        whole = handler.resolve_ref_schema(described)
        if whole["properties"].keys() == cls.model_fields.keys():
            parts: list[dict[str, Any]] = list(map(handler.resolve_ref_schema, whole["properties"].values()))
            whole["properties"] = {name: field for part in parts for name, field in part["properties"].items()}
            whole["required"] = list(whole["properties"])
        return described
