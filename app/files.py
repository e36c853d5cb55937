"""The files in a folder, as a person would count them."""

from pathlib import Path

_CLUTTER = {"thumbs.db", "desktop.ini", "__macosx"}


def files_under(folder: Path) -> list[Path]:
    """At any depth and in order, without what operating systems hide there."""
    files = []
    for path in sorted(folder.iterdir()):
        if path.name.startswith(".") or path.name.lower() in _CLUTTER:
            continue
        if not path.is_dir():
            files.append(path)
        elif not folder.resolve().is_relative_to(path.resolve()):  # Not a link back up.
            files += files_under(path)
    return files
