"""Each peer's own Python environment, made on first use."""

import subprocess
import sys
import sysconfig
from pathlib import Path

ROOT = Path(__file__).parent.parent
WORK = ROOT / "benchmarks/.work"


def environment(name: str, *requirements: str, with_maitre: bool = False) -> Path:
    """Return its interpreter. `with_maitre` lets it also import this environment's packages."""
    folder = WORK / name
    python, record = folder / "bin/python", folder / "requirements.txt"
    if not record.exists() or record.read_text() != "\n".join(requirements):
        subprocess.run([sys.executable, "-m", "venv", "--clear", folder], check=True)
        if requirements:
            subprocess.run([python, "-m", "pip", "install", "--quiet", *requirements], check=True)
        if with_maitre:
            packages = next(folder.glob("lib/*/site-packages"))
            (packages / "maitre.pth").write_text(f"{ROOT}\n{sysconfig.get_path('purelib')}\n")
        record.write_text("\n".join(requirements))
    return python
