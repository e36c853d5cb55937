"""BentoML."""

from pathlib import Path

import bentoml

from benchmarks.peers import work


@bentoml.service(
    workers=work.WORKERS, logging={"access": {"enabled": False}}, metrics={"enabled": False}
)
class Answer:
    def __init__(self) -> None:
        self._answer = work.load()

    @bentoml.api
    async def single(self, file: Path) -> str:
        return self._answer([file.read_bytes()])[0].decode()

    @bentoml.api(batchable=True, max_batch_size=max(work.BATCH, 2))
    def batched(self, file: list[Path]) -> list[str]:
        return [reply.decode() for reply in self._answer([path.read_bytes() for path in file])]
