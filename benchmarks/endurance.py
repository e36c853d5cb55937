"""Memory over 500,000 requests, and ten times too much load: `python -m benchmarks.endurance`."""

import asyncio
import time
from collections import Counter

import httpx
import typer
import uvloop

from benchmarks import inputs
from benchmarks.load import RAW, apply_load
from benchmarks.processes import Server, maitre, running


def soak(server: Server, requests: int) -> None:
    """Mostly sign crops, with plates and forecasts between them."""
    jobs = [
        ("/classify/plate", inputs.plates((640, 480)), 1),
        ("/forecast/traffic", [inputs.forecast_request()], 1),
        ("/classify/sign", inputs.sign_crops(), 5),
    ]
    answered = failed = 0
    memory: list[float] = []
    while answered < requests and not failed:
        loads = [
            apply_load(server.url + path, bodies, RAW, 32, seconds)
            for path, bodies, seconds in jobs
        ]
        answered += sum(load.answered for load in loads) * bool(memory)  # The first round warms up.
        failed += sum(load.refused + load.lost for load in loads)
        memory.append(_megabytes(server))
    print(
        f"Soak: {answered:,} answered, {failed} failed; "
        f"{memory[0]:.0f} MB before, {memory[-1]:.0f} MB after."
    )


async def overload(server: Server, path: str, body: bytes, seconds: int) -> None:
    """Send at ten times the rate it can serve, on new connections, whether or not replies come."""
    rate = 10 * apply_load(server.url + path, [body], RAW, 16, 3).rate
    head = f"POST {path} HTTP/1.1\r\nHost: x\r\nContent-Length: {len(body)}\r\n\r\n"
    statuses: Counter[str] = Counter()

    async def send(message: bytes) -> None:
        try:
            async with asyncio.timeout(60):
                reader, writer = await asyncio.open_connection(
                    "127.0.0.1", httpx.URL(server.url).port
                )
                writer.write(message)
                statuses[(await reader.readline())[9:12].decode() or "no reply"] += 1
                writer.transport.abort()
        except OSError as error:
            statuses[type(error).__name__] += 1

    message = head.encode() + body
    began, tasks, peak = time.monotonic(), list[asyncio.Task[None]](), 0.0
    while (elapsed := time.monotonic() - began) < seconds or not all(task.done() for task in tasks):
        due = int(min(elapsed, seconds) * rate) - len(tasks)
        tasks += [asyncio.create_task(send(message)) for _ in range(due)]
        peak = max(peak, await asyncio.to_thread(_megabytes, server))
    print(f"Overload of {path} at {rate:,.0f} a second: {dict(statuses)}; at most {peak:.0f} MB.")


def _megabytes(server: Server) -> float:
    return sum(server.resident_megabytes().values())


def main(requests: int = 500_000, seconds: int = 10) -> None:
    with running(maitre()) as server:
        soak(server, requests)
        uvloop.run(overload(server, "/classify/plate", inputs.plates((4000, 3000))[0], seconds))
        uvloop.run(
            overload(server, "/forecast/traffic", inputs.forecast_request(horizon=2016), seconds)
        )


if __name__ == "__main__":
    typer.run(main)
