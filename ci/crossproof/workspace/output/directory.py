"""An output folder, as one run holds it."""

import contextlib
import fcntl
import itertools
import os
import tempfile
import threading
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from crossproof.base.errors import UsageError
from crossproof.base.files import replacing, shown
from crossproof.base.progress import Progress
from crossproof.formats.results_file import COVERAGE_FILE, PAGE_FILE, RESULTS_FILE
from crossproof.workspace.output.files import Files
from crossproof.workspace.output.folder import HEARTBEAT_SECONDS, Folder
from crossproof.workspace.output.ignoring import update_ignore_file
from crossproof.workspace.output.layout import DISCARDED, KINDS, MARKER, PREVIOUS_RESULTS, REPORTS
from crossproof.workspace.output.recognition import survives_rewriting

_MOST_NAMED = 10


class OutputDirectory:
    """An output folder, in which only what crossproof wrote is removed or replaced. Thread-safe.

    A run says first what it will write, so that it is refused before anything is touched:

        with output.held():
            output.claim(["results.json", "logs", "images/host/c/fir.elf"])
            logs = output.empty("logs")

    Names are relative to the folder. Others' files that are not in the way stay where they are.
    """

    def __init__(self, path: Path, progress: Progress) -> None:
        self.path = path
        self._progress = progress
        self._lock = threading.RLock()
        self._folders: dict[str, Folder] = {}
        self._open: dict[str, Folder] = {}
        self._last_run_ns = 0
        self._has_begun = False

    @contextlib.contextmanager
    def held(self) -> Iterator[None]:
        """Waits for any other run that has the folder."""
        with self._locked():
            self._look()
            done = threading.Event()
            heart = threading.Thread(target=self._beat, args=[done], daemon=True)
            heart.start()
            try:
                yield
            finally:
                done.set()
                heart.join()
                for folder in self._open.values():
                    folder.close()
                if self._has_begun:
                    self._files.save(final=True)
                    has_theirs = any(each.holds_others() for each in self._folders.values())
                    update_ignore_file(self.path, self._files.is_listed, has_theirs=has_theirs)

    @contextlib.contextmanager
    def _locked(self) -> Iterator[None]:
        # On the folder itself: a lock file could be one of the user's.
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            handle = os.open(self.path, os.O_RDONLY | os.O_DIRECTORY)
        except OSError as error:
            raise self._unwritable(error.strerror) from error
        try:
            if not os.access(self.path, os.W_OK | os.X_OK):
                raise self._unwritable("Permission denied")
            try:
                fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                self._progress.note(f"Waiting for another run to finish with {shown(self.path)}")
                fcntl.flock(handle, fcntl.LOCK_EX)
            yield
        finally:
            os.close(handle)

    def _unwritable(self, why: str | None) -> UsageError:
        return UsageError(
            f"Cannot write to {shown(self.path)}: {why}.", "Choose another folder with --out."
        )

    def _look(self) -> None:
        self._folders = {kind: Folder(self.path / kind) for kind in KINDS}
        self._files = Files(self.path)
        # A run that lists nothing still marks `work` as it begins, and writes the page last.
        work = self._folders["work"]
        marked = any(each.marked_ns for each in self._folders.values())
        unlisted = not (work.is_listed or work.was_cut_short)
        if unlisted or (marked and not (self.path / MARKER).exists()):
            self._files.go_by_content(listed_too=True)
            for folder in self._folders.values():
                folder.is_listed = not folder.marked_ns
            with contextlib.suppress(OSError):
                ended = (self.path / PAGE_FILE).lstat().st_mtime_ns
                self._last_run_ns = ended if ended >= work.marked_ns > 0 else 0

    def _beat(self, done: threading.Event) -> None:
        while not done.wait(HEARTBEAT_SECONDS):
            for folder in [*self._open.values()]:
                folder.beat()

    def claim(self, names: Iterable[str]) -> None:
        """Say which files and folders the run will write. Raises UsageError, or takes them all."""
        inside: dict[str, list[str]] = {}
        files = []
        for name in names:
            kind, _, rest = name.partition("/")
            if kind in KINDS:
                inside.setdefault(kind, []).extend([rest] if rest else [])
            else:
                files.append(name)
        with self._lock:
            surveyed = self._survey(inside)
            blocked = {kind: self._blocked(kind, rest) for kind, rest in inside.items()}
            problems = [*self._misplaced([*inside, *(str(Path(name).parent) for name in files)])]
            problems = problems or [
                each for kind in inside for each in self._others(kind, blocked[kind])
            ]
            problems += [self._whose(name) for name in files if self._files.is_in_the_way(name)]
            self._refuse(problems)
            self._begin()
            for name in files:
                self._files.sweep(name)
            for kind in surveyed - inside.keys():
                self._folders[kind].record()
            for kind in inside:
                folder = self._folders[kind]
                self._set_aside(folder, blocked[kind])
                folder.expect(inside[kind])
                folder.open()
                self._open[kind] = folder

    def _survey(self, kinds: Iterable[str]) -> set[str]:
        """Also those that have no list, since this run will wipe out what dates the last one."""
        unlisted = [kind for kind, each in self._folders.items() if not each.is_listed]
        new = {kind for kind in (*kinds, *unlisted) if not self._folders[kind].is_surveyed}
        for kind in new:
            self._folders[kind].survey(self._last_run_ns)
        return new

    def _blocked(self, kind: str, names: Sequence[str]) -> list[str]:
        folder = self._folders[kind]
        # Whether a build must start afresh is not known until its turn comes.
        anywhere = [] if KINDS[kind].is_incremental else folder.in_the_way()
        return list(dict.fromkeys([*folder.occupying(names), *anywhere]))

    def _misplaced(self, folders: Iterable[str]) -> Iterator[str]:
        for name in dict.fromkeys(folders):
            path = self.path / name
            if os.path.lexists(path) and not path.is_dir():
                yield f"{shown(path)} is not a folder"
            elif name in KINDS and name not in self._open and self._folders[name].is_shared():
                yield f"{shown(path)} holds files that crossproof did not make"

    def _others(self, kind: str, names: Iterable[str]) -> list[str]:
        sure = itertools.filterfalse(self._folders[kind].is_in_doubt, names)
        return [self._whose(f"{kind}/{name}") for name in sure]

    def _whose(self, name: str) -> str:
        kind, _, rest = name.partition("/")
        path = shown(self.path / kind) + (f"/{rest}" if rest else "")
        if self._folders[kind].is_edited(rest) if kind in KINDS else self._files.is_listed(name):
            return f"{path} has changed since crossproof wrote it"
        return f"{path} is not a file that crossproof wrote there"

    def _refuse(self, problems: Sequence[str]) -> None:
        if not problems:
            return
        first, *more = problems
        listed = "".join(f"\n  {each}" for each in more[:_MOST_NAMED])
        listed += f"\n  and {len(more) - _MOST_NAMED:,} more" if len(more) > _MOST_NAMED else ""
        raise UsageError(
            f"{first}, and this run needs its place.{f' Also:{listed}' if more else ''}",
            f"Move or delete {'them' if more else 'it'}, or choose another --out.",
        )

    def _begin(self) -> None:
        if not self._has_begun:
            self._has_begun = True
            self._files.sweep(MARKER)
            self._files.save()

    def _set_aside(self, folder: Folder, names: Sequence[str]) -> None:
        """For files in doubt. A killed run's must not stop this one, and a user's must be kept."""
        if names:
            kept = Path(tempfile.mkdtemp(prefix=f"kept-{folder.path.name}-", dir=self.path))
            for name in names:
                folder.set_aside(name, kept)
            self._progress.note(
                f"Some files in {shown(folder.path)} are newer than the last run, and may be yours."
                f" They are now in {shown(kept)}."
            )

    def empty(self, kind: str, *inner: str) -> Path:
        """`OUT/kind/inner`, with nothing left in it of earlier runs."""
        with self._lock:
            folder, part = self._opened(kind), "/".join(inner)
            blocked = folder.in_the_way(part)
            self._refuse(self._others(kind, blocked))
            self._set_aside(folder, blocked)
            folder.empty(part)
        (folder.path / part).mkdir(parents=True, exist_ok=True)
        return folder.path / part

    def discard_work(self) -> Path:
        """Empties `work` at once, by moving its files. The caller deletes the folder returned."""
        with self._lock:
            folder = self._opened("work")
            discarded = Path(tempfile.mkdtemp(prefix=DISCARDED, dir=folder.path))
            folder.empty(discarded=discarded)
        return discarded

    def _opened(self, kind: str) -> Folder:
        if kind not in self._open:
            self.claim([kind])
        return self._open[kind]

    def new_log(self, stem: str, content: bytes) -> str:
        """Write a log, under another name if someone has that one. Returns the name."""
        for number in itertools.count(1):
            name = f"{stem}.log" if number == 1 else f"{number}.{stem}.log"
            with (
                contextlib.suppress(FileExistsError),
                (self.path / "logs" / name).open("xb") as log,
            ):
                self._open["logs"].expect([name])
                log.write(content)
                break
        return f"logs/{name}"

    def new_case(self, stem: str, names: Sequence[str]) -> Path:
        """A folder in `cases` in which to write `names`, and where none of them is taken."""
        for number in itertools.count(1):
            name = stem if number == 1 else f"{stem}-{number}"
            folder = self.path / "cases" / name
            taken = (os.path.lexists(folder / each) for each in names)
            if not (folder.is_symlink() or folder.is_file() or any(taken)):
                break
        self._open["cases"].expect(str(Path(name, each)) for each in names)
        folder.mkdir(exist_ok=True)
        return folder

    def is_ours(self, name: str) -> bool:
        """Of a report or a bundle."""
        return self._files.is_ours(name)

    @contextlib.contextmanager
    def writing(self, name: str) -> Iterator[Path]:
        """For a block that writes a report or a bundle."""
        with self._lock:
            self.claim([name])  # Again: someone may have put a file there during the run.
            self._files.expect(name)
            self._files.save()
        yield self.path / name
        with self._lock:
            self._files.wrote(name)

    def write(self, name: str, content: bytes) -> None:
        with self.writing(name) as path, replacing(path) as file:
            file.write(content)

    def remove(self, name: str) -> None:
        """A report or a bundle, unless it is someone else's."""
        if self._files.is_ours(name):
            (self.path / name).unlink()

    def remove_reports(self) -> None:
        """So that a run that is cut short does not leave the last run's passes behind."""
        # Kept until there are new ones, since they may be the only copy of a baseline.
        if self._files.is_ours(RESULTS_FILE) and not self._files.is_in_the_way(PREVIOUS_RESULTS):
            with self.writing(PREVIOUS_RESULTS) as previous:
                (self.path / RESULTS_FILE).replace(previous)
        for name in (*REPORTS, COVERAGE_FILE):
            if name != PREVIOUS_RESULTS:
                self.remove(name)

    def report_in_place(self) -> None:
        """The reports here, wherever they came from, are to be made again from the results here."""
        self._files.go_by_content(listed_too=False)
        results = self.path / RESULTS_FILE
        if not results.is_symlink() and survives_rewriting(results):
            self._files.wrote(RESULTS_FILE)
