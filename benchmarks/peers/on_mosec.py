"""mosec. It reads its address and port from the command line."""

from typing import Any

from mosec import Server, Worker

from benchmarks.peers import work


class Answer(Worker):
    def __init__(self) -> None:
        super().__init__()
        self._answer = work.load()

    def deserialize(self, data: bytes) -> bytes:
        return data

    def forward(self, data: Any) -> Any:
        return self._answer(data) if work.BATCH > 1 else self._answer([data])[0]

    def serialize(self, data: bytes) -> bytes:
        return data


if __name__ == "__main__":
    server = Server()
    server.append_worker(Answer, work.WORKERS, max_batch_size=work.BATCH, max_wait_time=1)
    server.run()
