"""The output folder: a result arrives whole or not at all, and only imgfw's own files are replaced."""

import errno
import glob
import json
import shutil
import tempfile
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from imgfw.errors import InputError
from imgfw.fingerprints import RECORD, REPORT, STAGING_PREFIX, file_hashes
from imgfw.pipeline.plan import INDEX, Plan

RECORD_FORMAT = 1
FULL_DISK = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_CLAIM = STAGING_PREFIX + "claim"  # Marks a staging folder as the one that its run made.


def _files_in(folder: Path) -> list[str]:
    files = (each for each in folder.rglob("*") if not each.is_dir() and each.name != _CLAIM)
    return sorted(each.relative_to(folder).as_posix() for each in files)


def _is_below(name: str) -> bool:
    """Whether a name in a record, which anyone may have edited, is of a file below its folder."""
    return not Path(name).anchor and ".." not in Path(name).parts


def _discard(stage: Path) -> None:
    """Remove another run's staging folder. It is renamed first, so that its run, if alive, finds all or nothing."""
    with suppress(OSError):
        shutil.rmtree(stage.rename(stage.with_name(STAGING_PREFIX + uuid.uuid4().hex)), ignore_errors=True)


class OutputFolder:
    """Where files go, with a `record` that lists them. Making one refuses any clash, before the work starts."""

    def __init__(self, path: Path, names: Iterable[str], inputs: Iterable[Path], record: str = RECORD) -> None:
        self.path, self._inputs, self._record = path, [each.resolve() for each in inputs], record
        self._journal = f"{STAGING_PREFIX}moving-{record}"  # Present only while files move in, or after a kill then.
        if path.resolve() in self._inputs:
            raise InputError(f"{path}: is the input, which is never changed. Choose another output folder.")
        self._found = self._own_files()
        self._check_free(names, self._found)

    @classmethod
    def for_plan(cls, path: Path, plan: Plan) -> "OutputFolder":
        """The folder for all that `plan` may save."""
        names = [REPORT]
        for target in plan.targets:
            if target.name.endswith("/") or INDEX in target.name:
                top = path.glob(glob.escape(target.name.split("/")[0].partition(INDEX)[0]) + "*")
                found = (each for entry in top for each in (entry, *entry.rglob("*")) if each.is_file())
                names += filter(target.covers, (each.relative_to(path).as_posix() for each in found))
            else:
                names.append(target.name)
        return cls(path, names, plan.paths)

    def finished_record(self) -> dict[str, Any]:
        """The record of the result that is in the folder, if each file was found as listed; or else nothing."""
        with suppress(OSError):
            record: dict[str, Any] = json.loads((self.path / self._record).read_bytes())
            if record["files"] == self._found:
                return record
        return {}

    def _own_files(self) -> dict[str, str]:
        """The files that an earlier run wrote and nobody has changed since, with their hashes."""
        listed = []
        for name in (self._record, self._journal):
            if (self.path / name).exists():
                try:
                    record = json.loads((self.path / name).read_bytes())
                    later = record["format"] > RECORD_FORMAT
                    listed += [*record["files"].items(), *record.get("replaces", {}).items()]
                except (ValueError, KeyError, TypeError, AttributeError) as error:
                    raise InputError(f"{self.path / name}: imgfw did not write it. Choose another folder.") from error
                if later:
                    raise InputError(f"{self.path / name}: is from a later imgfw. Upgrade, or choose another folder.")
        present = [(name, each) for name, each in listed if _is_below(name) and (self.path / name).is_file()]
        found = file_hashes([self.path / name for name, _ in present], "earlier results")
        return {name: each for (name, each), now in zip(present, found, strict=True) if now == each}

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
        """A hidden folder on the same disk to write into. It is gone afterwards, as are any that killed runs left."""
        made = [each for each in (self.path, *self.path.parents) if not each.exists()]
        for earlier in filter(Path.is_dir, list(self.path.glob(STAGING_PREFIX + "*"))):
            _discard(earlier)
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            stage = Path(tempfile.mkdtemp(prefix=STAGING_PREFIX, dir=self.path))
        except OSError as error:
            if error.errno in FULL_DISK:
                raise
            raise InputError(f"{self.path}: cannot write there ({error.strerror}).") from error
        try:
            (stage / _CLAIM).touch()
            yield stage
        except FileNotFoundError:
            self._check_claim(stage)
            raise
        finally:
            shutil.rmtree(stage, ignore_errors=True)
            for folder in made:
                with suppress(OSError):
                    folder.rmdir()

    def _check_claim(self, stage: Path) -> None:
        if not (stage / _CLAIM).exists():
            raise InputError(f"{self.path}: a later run took this folder over. Give each run its own.")

    def publish(self, stage: Path, record: dict[str, Any]) -> list[Path]:
        """Move the staged files in, and then `record` with their hashes; give their paths."""
        names, own = _files_in(stage), self._own_files()
        files = dict(zip(names, file_hashes([stage / name for name in names], "results"), strict=True))
        self._check_free(files, own)
        head = {"format": RECORD_FORMAT}
        (stage / self._record).write_text(json.dumps({**head, **record, "files": files}, indent=2) + "\n")
        (stage / self._journal).write_text(json.dumps({**head, "files": files, "replaces": own}))
        self._check_claim(stage)
        (stage / self._journal).replace(self.path / self._journal)
        for name in (self._record, *own):
            (self.path / name).unlink(missing_ok=True)
            for folder in Path(name).parents[:-1]:
                with suppress(OSError):
                    (self.path / folder).rmdir()
        for name in (*files, self._record):
            (self.path / name).parent.mkdir(parents=True, exist_ok=True)
            (stage / name).replace(self.path / name)
        (self.path / self._journal).unlink(missing_ok=True)
        return [self.path / name for name in (*files, self._record)]
