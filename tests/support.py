"""What the tests of whole commands share. Each takes the path of bsmc as its first argument."""

import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

BSMC = str(Path(sys.argv.pop(1)).resolve())
MODELS = Path(__file__).resolve().parent.parent / "models"


class InFolder(unittest.TestCase):
    """Each test has an empty folder, and a cache of its own within it."""

    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory(prefix="with space ")
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        self.cache = self.folder / "cache" / "bsmc"

    def bsmc(self, *words: str, status: int = 0, **environment: str) -> str:
        """Standard output after success, and standard error after failure."""
        settings = {**os.environ, "XDG_CACHE_HOME": str(self.cache.parent), **environment}
        done = subprocess.run(
            [BSMC, *words], cwd=self.folder, env=settings, capture_output=True, encoding="utf-8"
        )
        self.assertEqual(done.returncode, status, done.stderr)
        return done.stderr if status else done.stdout
