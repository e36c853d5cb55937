"""The application for `uvicorn app.main:app`, set up from MAITRE_* variables."""

from app.api.application import create_app
from app.logs import log_as_json
from app.settings import Settings

log_as_json("maitre")
app = create_app(Settings())
