"""The option that every request for a model takes."""

from pydantic import BaseModel, Field


class Versioned(BaseModel, frozen=True):
    version: int | None = Field(
        None, description="The model's version. The default is the highest."
    )
