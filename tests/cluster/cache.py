"""Slow results, kept in build/ until their inputs change."""

import hashlib
import shutil

from tests.deploy.containers import ROOT

CACHE = ROOT / "build" / "cluster"


def cached(name, inputs, make):
    """The folder that `make(folder)` filled, when the files in `inputs` were as they are now."""
    digest = hashlib.sha256()
    for path in inputs:
        with path.open("rb") as file:
            digest.update(path.name.encode() + hashlib.file_digest(file, "sha256").digest())
    folder = CACHE / f"{name}.{digest.hexdigest()[:16]}"
    if not folder.is_dir():
        for stale in CACHE.glob(f"{name}.*"):
            shutil.rmtree(stale)
        (partial := CACHE / f"{name}.partial").mkdir(parents=True)
        make(partial)
        partial.rename(folder)
    return folder
