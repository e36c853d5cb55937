"""Plain FastAPI: the usual `UploadFile` route, and a tuned one that reads the raw body."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import uvicorn
from fastapi import FastAPI, Request, Response, UploadFile

from benchmarks.peers import work


@asynccontextmanager
async def lifespan(app: FastAPI) -> AsyncIterator[None]:
    app.state.answer = work.load()
    yield


app = FastAPI(lifespan=lifespan)


@app.post("/raw")
async def raw(request: Request) -> Response:
    return Response(app.state.answer([await request.body()])[0], media_type="application/json")


@app.post("/upload")
def upload(file: UploadFile) -> Response:
    return Response(app.state.answer([file.file.read()])[0], media_type="application/json")


if __name__ == "__main__":
    uvicorn.run(
        "benchmarks.peers.on_fastapi:app",
        port=work.PORT,
        workers=work.WORKERS,
        access_log=False,
        timeout_worker_healthcheck=60,
    )
