"""The FastAPI application, put together."""

from importlib.metadata import version

import cv2
from fastapi import FastAPI
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.middleware.cors import CORSMiddleware

from app.api import classify, forecast, page, status, v2
from app.api.gate import Gate
from app.api.problems import routing_problem
from app.api.service import Service
from app.settings import Settings


def create_app(settings: Settings) -> FastAPI:
    cv2.setNumThreads(1)  # There is a worker for each CPU already.
    service = Service(settings)
    middleware = [Middleware(Gate, service)]
    if settings.cors_origins:
        cors = Middleware(
            CORSMiddleware,
            settings.cors_origins,
            allow_methods=["GET", "POST"],
            allow_headers=["*"],
        )
        middleware.insert(0, cors)
    return FastAPI(
        title="Maitre",
        version=version("maitre"),
        summary="Classifies traffic signs and restaurant plates, and forecasts internet traffic.",
        routes=[*classify.ROUTES, *forecast.ROUTES, *status.ROUTES, *v2.ROUTES, *page.ROUTES],
        lifespan=service.running,
        middleware=middleware,
        exception_handlers={HTTPException: routing_problem},
        docs_url=None,
        redoc_url=None,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
