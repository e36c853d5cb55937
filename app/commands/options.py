"""Command-line options that `maitre` and `maitre-train` share."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Option

from app.preprocessing.series.options import DateOrder, Decimal, ReadOptions
from app.settings import Engine

_HELP = {name: field.description for name, field in ReadOptions.model_fields.items()}

Format = Literal["table", "json", "csv"]

FormatOption = Annotated[Format, Option("--format")]
ModelsOption = Annotated[
    Path | None, Option(help="The models folder. Default: the shipped models.")
]
EngineOption = Annotated[
    Engine | None, Option(help="Default: auto, the compiled form if there is one.")
]
SeriesOption = Annotated[str | None, Option(help=_HELP["series"])]
StepOption = Annotated[str | None, Option(help=_HELP["step"])]
StartOption = Annotated[str | None, Option(help=_HELP["start"])]
TimezoneOption = Annotated[str | None, Option(help=_HELP["timezone"])]
DateOrderOption = Annotated[DateOrder | None, Option(help=_HELP["date_order"])]
DecimalOption = Annotated[Decimal | None, Option(help=_HELP["decimal"])]
CounterOption = Annotated[bool | None, Option("--counter/--no-counter", help=_HELP["counter"])]
