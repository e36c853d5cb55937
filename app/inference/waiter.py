"""What a waiter should do about a plate."""

from typing import Literal

from app.inference.verdict import Verdict

Action = Literal["none", "ask", "clear"]
PLATE_LABELS = ("empty", "dirty", "full")


def is_plate_model(labels: list[str]) -> bool:
    return len(labels) == len(PLATE_LABELS) and set(labels) == set(PLATE_LABELS)


def action(best: str, runner_up: str, verdict: Verdict, finished: bool | None) -> Action:
    """`finished` is the guest's answer, where they have been asked."""
    if verdict == "unknown" or best == "empty" or finished is False:
        return "none"
    if finished:
        return "clear"
    might_be_dirty = best == "dirty" or (verdict == "uncertain" and runner_up == "dirty")
    return "ask" if might_be_dirty else "none"
