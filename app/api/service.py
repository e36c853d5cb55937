"""What one worker process holds while it serves."""

import asyncio
import logging
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from typing import Concatenate, ParamSpec, TypeVar

from app.api.lanes import Lane
from app.errors import BrokenModel
from app.logs import AccessLog
from app.preprocessing.image import ImageFile
from app.settings import Settings
from app.store.catalog import Catalog
from app.store.versions import Classifier

_Rest = ParamSpec("_Rest")
_Result = TypeVar("_Result")

_PARSED_INLINE = 2**20  # bytes
# A small network on a small image is done sooner than a thread could be handed the job.
_INLINE_BYTES, _INLINE_PIXELS, _INLINE_INPUT = 65_536, 160 * 160, 64
_LIGHT_PIXELS = 2_000_000


class Service:
    catalog: Catalog

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.access_log = AccessLog()
        # Two lanes, so that a job of milliseconds never waits behind one of seconds.
        self.light = Lane("light", settings.max_queue)
        self.heavy = Lane("heavy", settings.max_queue)
        self.buffered_bytes = 0

    async def parse(
        self,
        job: Callable[Concatenate[bytes, _Rest], _Result],
        data: bytes,
        /,
        *args: _Rest.args,
        **kwargs: _Rest.kwargs,
    ) -> _Result:
        """Run a job that reads the structure of `data`, and decodes no pixels."""
        if len(data) > _PARSED_INLINE:
            return await self.heavy.run(job, data, *args, **kwargs)
        return job(data, *args, **kwargs)

    async def look(
        self,
        job: Callable[Concatenate[Classifier, ImageFile, _Rest], _Result],
        model: Classifier,
        image: ImageFile,
        /,
        *args: _Rest.args,
        **kwargs: _Rest.kwargs,
    ) -> _Result:
        """Run a job that decodes and classifies an image, wherever its cost belongs."""
        if (
            image.area <= _INLINE_PIXELS
            and image.length <= _INLINE_BYTES
            and model.manifest.input.size <= _INLINE_INPUT
        ):
            return job(model, image, *args, **kwargs)
        lane = self.light if image.area <= _LIGHT_PIXELS else self.heavy
        return await lane.run(job, model, image, *args, **kwargs)

    @asynccontextmanager
    async def running(self, _app: object) -> AsyncIterator[dict[str, float]]:
        """Load the models before the first request, and follow their folder until the last."""
        self.catalog = Catalog(self.settings.models, self.settings.engine)
        if not self.catalog.models:
            raise BrokenModel(
                f"No model could be loaded from {self.settings.models}. It must hold folders such "
                "as sign/1; any that were skipped are in the log above."
            )
        watcher = asyncio.create_task(self._watch())
        yield {"stall_seconds": self.settings.stall_seconds}  # For `GuardedProtocol`.
        watcher.cancel()
        self.light.close()
        self.heavy.close()
        self.access_log.flush()

    async def _watch(self) -> None:
        while True:
            await asyncio.sleep(self.settings.reload_seconds)
            try:
                await asyncio.to_thread(self.catalog.refresh)
            except OSError as error:
                logging.getLogger("maitre").error("The models folder cannot be read: %s", error)
