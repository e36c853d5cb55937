"""Running the service on uvicorn."""

import os
import tempfile

import uvicorn

from app.errors import NotFound
from app.settings import Settings

# Each library would otherwise start a thread for every core of the host, in every worker.
THREAD_COUNTS = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "TF_NUM_INTRAOP_THREADS",
    "TF_NUM_INTEROP_THREADS",
)
_LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"json": {"()": "app.logs.JsonFormatter"}},
    "handlers": {
        "out": {"class": "logging.StreamHandler", "formatter": "json", "stream": "ext://sys.stdout"}
    },
    "loggers": {"uvicorn.error": {"handlers": ["out"], "level": "INFO", "propagate": False}},
}


def serve(settings: Settings) -> None:
    """Serve until SIGINT or SIGTERM, then finish the requests in flight."""
    if not settings.models.is_dir():
        raise NotFound(f"The models folder {settings.models} does not exist.")
    # Workers are spawned, not forked, and each loads its own models from these variables.
    os.environ.update(MAITRE_MODELS=str(settings.models), MAITRE_ENGINE=settings.engine)
    for name in THREAD_COUNTS:
        os.environ.setdefault(name, "1")
    with tempfile.TemporaryDirectory(prefix="maitre-metrics-") as metrics:
        if settings.workers > 1:
            os.environ["PROMETHEUS_MULTIPROC_DIR"] = metrics
        uvicorn.run(
            "app.main:app",
            host=settings.host,
            port=settings.port,
            workers=settings.workers,
            http="app.api.connections:GuardedProtocol",
            ws="none",
            lifespan="on",
            log_config=_LOGGING,
            access_log=False,
            proxy_headers=False,
            server_header=False,
            timeout_graceful_shutdown=25,
            timeout_worker_healthcheck=60,
        )
