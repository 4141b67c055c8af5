"""The output folder: a result arrives whole or not at all, and only imgfw's own files are replaced."""

import json
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from imgfw.errors import InputError
from imgfw.fingerprints import STAGING_PREFIX, file_hash
from imgfw.pipeline.plan import INDEX, Plan
from imgfw.pipeline.targets import RECORD, REPORT, stays_inside

RECORD_FORMAT = 1
JOURNAL = STAGING_PREFIX + "moving.json"  # Present only while files move in, or after a kill then.


def _files_in(folder: Path) -> list[str]:
    return sorted(each.relative_to(folder).as_posix() for each in folder.rglob("*") if not each.is_dir())


class OutputFolder:
    """Where one run's files go. Making one refuses any clash, before the work starts."""

    def __init__(self, path: Path, plan: Plan) -> None:
        self.path, self._inputs = path, [each.resolve() for each in plan.paths]
        if path.resolve() in self._inputs:
            raise InputError(f"{path}: is the input, which is never changed. Choose another output folder.")
        names = [REPORT]
        for target in plan.targets:
            if target.name.endswith("/") or INDEX in target.name:
                top = path.glob(target.name.split("/")[0].replace(INDEX, "*"))
                found = (each for entry in top for each in (entry, *entry.rglob("*")) if each.is_file())
                names += filter(target.covers, (each.relative_to(path).as_posix() for each in found))
            else:
                names.append(target.name)
        self._check_free(names, self._own_files())

    def _own_files(self) -> dict[str, str]:
        """The files that an earlier run wrote and nobody has changed since, with their hashes."""
        listed = []
        for name in (RECORD, JOURNAL):
            if (self.path / name).exists():
                try:
                    record = json.loads((self.path / name).read_bytes())
                    later = record["format"] > RECORD_FORMAT
                    listed += [*record["files"].items(), *record.get("replaces", {}).items()]
                except (ValueError, KeyError, TypeError, AttributeError) as error:
                    raise InputError(f"{self.path / name}: imgfw did not write it. Choose another folder.") from error
                if later:
                    raise InputError(f"{self.path / name}: is from a later imgfw. Upgrade, or choose another folder.")
        present = [(name, each) for name, each in listed if stays_inside(name) and (self.path / name).is_file()]
        return {name: each for name, each in present if file_hash(self.path / name) == each}

    def _check_free(self, names: Iterable[str], own: dict[str, str]) -> None:
        for name in names:
            file = self.path / name
            if (file.exists() or file.is_symlink()) and name not in own:
                raise InputError(
                    f"{file}: exists, and is not as an imgfw run left it. Move it, or choose another output folder."
                )
            if blocker := next((each for each in file.parents if each.is_file()), None):
                raise InputError(f"{blocker}: is a file, where a folder is needed.")
        root = self.path.resolve()
        for name in {*own, *names}:
            file = (self.path / name).resolve()
            if any(file.is_relative_to(each) and each.is_relative_to(root) for each in self._inputs):
                raise InputError(f"{self.path / name}: is input, which is never changed. Choose another output folder.")
            if not file.is_relative_to(root):
                raise InputError(f"{self.path / name}: is linked to a place outside the output folder.")

    @contextmanager
    def staging(self) -> Iterator[Path]:
        """A hidden folder on the same disk to write into. It is gone afterwards."""
        made = [each for each in (self.path, *self.path.parents) if not each.exists()]
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            stage = Path(tempfile.mkdtemp(prefix=STAGING_PREFIX, dir=self.path))
        except OSError as error:
            raise InputError(f"{self.path}: cannot write there ({error.strerror}).") from error
        try:
            yield stage
        finally:
            shutil.rmtree(stage, ignore_errors=True)
            for folder in made:
                with suppress(OSError):
                    folder.rmdir()

    def publish(self, stage: Path, record: dict[str, Any]) -> list[Path]:
        """Move the staged files in, then `record` with their hashes as run.json; give their paths."""
        files, own = {name: file_hash(stage / name) for name in _files_in(stage)}, self._own_files()
        self._check_free(files, own)
        head = {"format": RECORD_FORMAT}
        (stage / RECORD).write_text(json.dumps({**head, **record, "files": files}, indent=2) + "\n")
        (stage / JOURNAL).write_text(json.dumps({**head, "files": files, "replaces": own}))
        (stage / JOURNAL).replace(self.path / JOURNAL)
        for name in (RECORD, *own):
            (self.path / name).unlink(missing_ok=True)
            for folder in Path(name).parents[:-1]:
                with suppress(OSError):
                    (self.path / folder).rmdir()
        for name in (*files, RECORD):
            (self.path / name).parent.mkdir(parents=True, exist_ok=True)
            (stage / name).replace(self.path / name)
        (self.path / JOURNAL).unlink()
        return [self.path / name for name in (*files, RECORD)]
