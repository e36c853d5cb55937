"""The OpenAPI description of routes that read their own requests."""

import re
from typing import Any

from pydantic import BaseModel, TypeAdapter

from app.api.problems import MEDIA_TYPE, Problem

Schema = dict[str, Any]

FILE: Schema = {
    "type": "string",
    "format": "binary",
    "contentMediaType": "application/octet-stream",
}
_PROBLEM = {MEDIA_TYPE: {"schema": TypeAdapter(Problem).json_schema()}}


def request(path: str, query: type[BaseModel] | None, body: dict[str, Schema] | None) -> Schema:
    parameters = [
        {"name": name, "in": "path", "required": True, "schema": {"type": "string"}}
        | {"example": "1" if name == "version" else "traffic" if "forecast" in path else "sign"}
        for name in re.findall(r"{(\w+)}", path)
    ]
    for name, schema in (properties(query) if query else {}).items():
        parameters.append(
            {"name": name, "in": "query", "description": schema["description"], "schema": schema}
        )
    extra: Schema = {"parameters": parameters}
    if body:
        extra["requestBody"] = {"required": True, "content": body}
    return extra


def failures(path: str) -> dict[int | str, Schema]:
    errors = {"application/json": {"schema": {}}} if path.startswith("/v2") else _PROBLEM
    return {
        "4XX": {
            "description": "The request must be changed; the reply says how.",
            "content": errors,
        },
        503: {"description": "Overloaded or not ready. See Retry-After.", "content": errors},
    }


def properties(model: type[BaseModel]) -> dict[str, Schema]:
    """The model's fields, with optional ones as plain types that may be left out."""
    fields = model.model_json_schema()["properties"]
    for schema in fields.values():
        if schema.get("default", "") is None:
            del schema["default"]
            schema.update(schema.pop("anyOf")[0])
    return dict(fields)


def form(name: str, schema: Schema) -> dict[str, Schema]:
    parts = {"type": "object", "properties": {name: schema}, "required": [name]}
    return {"multipart/form-data": {"schema": parts}}
