"""The task of saving the records' files."""

import asyncio
import logging
from collections import Counter, defaultdict, deque
from collections.abc import AsyncIterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from itertools import chain
from pathlib import Path

from scrapy import Request
from scrapy.http import Response

from smartcrawler import limits
from smartcrawler.crawl.context import CrawlContext
from smartcrawler.crawl.saved_files import LOGIN, NotTheFileError, checked, find_in, mark_of, may_be_of_types, save
from smartcrawler.crawl.task import Choice, Task, Work
from smartcrawler.downloader.part_file import PartFile, Room
from smartcrawler.errors import NotFoundError, Stop
from smartcrawler.forms.safety import acts
from smartcrawler.items import Row
from smartcrawler.messages import counted, in_bytes
from smartcrawler.middlewares.refusals import Blocked, describe_fault, explain
from smartcrawler.options.arguments import DownloadArguments
from smartcrawler.pages.urls import locate
from smartcrawler.store.db.schema import digest
from smartcrawler.store.state.downloads import Saved, files_by_checksum, saved_files
from smartcrawler.store.views.records import RecordTable
from smartcrawler.store.views.rows import Selection, check_selection
from smartcrawler.table.conditions import read_conditions
from smartcrawler.table.files import File
from smartcrawler.table.question import Question

logger = logging.getLogger(__name__)

_PARTS = ".parts"  # the folder for the files that are not whole yet
_PATIENCE = 20  # files of a site in a row that may be refused, after which its others are left; guessed
_NO_ROOM = "it did not fit into max_bytes; the same command goes on, and a larger max_bytes takes a larger file"


@dataclass
class _Wanted:
    """One file, with every address under which records give it."""

    title: str = ""
    """That of its first record, which names a file that has no name of its own."""
    addresses: deque[File] = field(default_factory=deque)
    """Those that are left to try."""
    records: list[tuple[str, str, str]] = field(default_factory=list)
    """The id and the site of each record that names it, with the URL that it gives."""
    is_restarted: bool = False


class Download(Task):
    """Fetches each file once, whichever records and topics name it."""

    def __init__(self, context: CrawlContext, arguments: DownloadArguments, folder: Path) -> None:
        self.context, self.arguments, self.folder = context, arguments, folder
        self.room = Room(arguments.max_bytes)
        self._queues: defaultdict[str, deque[_Wanted]] = defaultdict(deque)
        self._counts = Counter(saved=0, earlier=0, failed=0, other_type=0, bytes=0)
        self._refusals: Counter[str] = Counter()

    async def prepare(self) -> None:
        """Find what is missing, and tell its size before anything is fetched."""
        wanted = await asyncio.to_thread(self._wanted_files)
        for each, earlier in zip(wanted, await asyncio.to_thread(self._saved_earlier, wanted), strict=True):
            if earlier:
                self.note_saved(each, earlier, is_new=False)
            else:
                self.queue(each)
        sizes = [each.addresses[0].get("size") for queue in self._queues.values() for each in queue]
        logger.info("%s", _plan_in_words(sizes, self._counts["earlier"], self.room.left, self.folder))

    def best(self, within: float | None = None) -> Choice | None:
        site = next((site for site in self._queues if self.context.slots.is_open(site, within)), None)
        return Choice(1.0, partial(self._start, site)) if site else None

    def queue(self, wanted: _Wanted) -> None:
        self._queues[locate(wanted.addresses[0]["url"]).site].append(wanted)

    def note_saved(self, wanted: _Wanted, saved: Saved | None, *, is_new: bool = True) -> None:
        """Store where a file is, for each record that names it. None stands for one of a type that is not wanted."""
        self._counts["other_type" if saved is None else "saved" if is_new else "earlier"] += 1
        self._counts["bytes"] += saved.size if saved and is_new else 0
        self._refusals.pop(locate(wanted.addresses[0]["url"]).site, None)
        for record_id, site, url in wanted.records if saved else ():
            assert saved
            self.context.recorder.download(url, site, saved)
            self.context.recorder.include_records([record_id])

    def note_failed(self, wanted: _Wanted, why: str, *, is_refusal: bool = False) -> None:
        url = wanted.addresses.popleft()["url"]
        self._refusals[locate(url).site] += is_refusal
        if wanted.addresses:
            self.queue(wanted)
        else:
            self._counts["failed"] += 1
            self.context.errors.unsaved_files.note(f"A file was not saved: {why}", url)

    def tally(self) -> dict[str, int]:
        return {**self._counts, "left": sum(map(len, self._queues.values()))}

    def has_found(self) -> bool:
        return bool(self._counts["saved"] or self._counts["earlier"])

    def why_unread(self) -> str | None:
        return "no file could be saved." if self._counts["failed"] and not self.has_found() else None

    def close(self, reason: str) -> None:
        with suppress(OSError):  # it stays if it holds a file that can be resumed
            (self.folder / _PARTS).rmdir()

    def _start(self, site: str) -> Work | None:
        wanted = self._queues[site].popleft()
        if not self._queues[site]:
            del self._queues[site]
        file, verdict = wanted.addresses[0], self.context.verdicts.get(site)
        path = self.folder / _PARTS / f"{digest(file['url'])}.part"
        if (file.get("size") or 0) > self.room.left and not path.exists():
            self.note_failed(wanted, _NO_ROOM)
        elif acts(locate(file["url"])):
            self.note_failed(wanted, "its address may accept terms or change something, which is for a person to do")
        elif verdict and not verdict.is_accepted and site not in self.arguments.sites:
            self.note_failed(wanted, "you have rejected its site")
        elif self._refusals[site] >= _PATIENCE:
            self.note_failed(wanted, f"its site had refused {_PATIENCE} in a row")
        else:
            return _FileCall(self, wanted, path)
        return None

    def _wanted_files(self) -> list[_Wanted]:
        """Files with one checksum are one file."""
        context, arguments = self.context, self.arguments
        only = Selection(arguments.sites, arguments.forms, change=arguments.change)
        question = Question(read_conditions(arguments.where), merge=arguments.merge)
        try:
            check_selection(context.database, context.topic, only)
        except NotFoundError as error:
            raise Stop("nothing_to_do", str(error)) from None
        table, found = RecordTable(context.database, context.topic, only, question), defaultdict[str, _Wanted](_Wanted)
        marks: dict[str, str] = {}
        for record in chain.from_iterable(table.things()):
            for file in record.common.get("files", ()):
                if may_be_of_types(file, arguments.file_types):
                    is_new = (url := file["url"]) not in marks
                    wanted = found[marks.setdefault(url, file.get("checksum") or url)]
                    wanted.title = wanted.title or record.row["title"]
                    wanted.addresses.extend([file] * is_new)
                    wanted.records.append((record.row["id"], record.row["site"], url))
        if not found:
            kind = " of those types" * bool(arguments.file_types)
            lack = f"none of the {counted(len(table), 'record')} names a file{kind}"
            none = "no record meets the conditions" if arguments.where else "there is no record; run surface first"
            raise Stop(
                "nothing_to_do", f"nothing to download for {context.topic.keyword!r}: {lack if len(table) else none}"
            )
        return list(found.values())

    def _saved_earlier(self, wanted: list[_Wanted]) -> list[Saved | None]:
        """Find each file in the folder: by its URL or checksum in any topic, or by its name if no topic has it."""
        with self.context.database.reading() as connection:
            by_url = saved_files(connection, (file["url"] for each in wanted for file in each.addresses), None)
            by_checksum = files_by_checksum(connection)
        on_disk = find_in(self.folder)

        def find(file: File) -> Saved | None:
            stated, own = file.get("checksum") or "", by_url.get(file["url"])
            if saved := by_checksum.get(stated) or (None if stated else own):
                path = self.folder / saved.path
                if path.is_file() and path.stat().st_size == saved.size:
                    return saved
            left = on_disk.get(mark_of(file["url"]))
            return checked(left, file, self.folder) if left and (stated or not own) else None

        return [next(filter(None, map(find, each.addresses)), None) for each in wanted]


class _FileCall(Work):
    def __init__(self, task: Download, wanted: _Wanted, path: Path) -> None:
        file, file_types = wanted.addresses[0], task.arguments.file_types
        self._part = PartFile(path, task.room, partial(may_be_of_types, file, file_types))
        self._size_before = self._part.size
        meta = {"body_file": self._part, "verbatim_url": True, "dont_cache": True, "download_maxsize": 0}
        meta["download_timeout"] = limits.DOWNLOAD_FILE_SECONDS
        request = Request(file["url"], headers={"Accept": "*/*"}, meta=meta)
        super().__init__(request, task.context.slots.of(locate(file["url"]).site))
        self._task, self._wanted, self._file = task, wanted, file

    async def parse(self, response: Response) -> AsyncIterator[Row]:
        task, wanted, part = self._task, self._wanted, self._part
        task.context.errors.note_contact()
        part.close()
        if part.error:
            self._stop(part.error)
        elif response.status == 416 and not wanted.is_restarted:  # the rest that was asked for does not exist
            wanted.is_restarted = True
            part.discard()
            task.queue(wanted)
        elif response.status not in (200, 206):
            task.note_failed(wanted, f"status {response.status}", is_refusal=response.status in (401, 403))
        elif part.refusal == "unwanted":
            task.note_saved(wanted, None)
        elif part.refusal:
            task.note_failed(wanted, _NO_ROOM if part.refusal == "no_room" else "another part came than was asked for")
        elif not self._is_short(response):
            await self._save()
        elif part.size > self._size_before and part.resuming_headers():
            task.queue(wanted)
        else:
            task.note_failed(wanted, "only a part of it came")
        return
        yield  # makes it a generator, of no rows

    def _is_short(self, response: Response) -> bool:
        """Where only the end of the connection marks that of the body, the record's size has to tell."""
        is_unsure = "partial" in response.flags and "content-encoding" not in self._part.headers
        return self._part.lacks_rest or (is_unsure and self._part.size < (self._file.get("size") or 0))

    async def _save(self) -> None:
        task = self._task
        try:
            saved = await asyncio.to_thread(
                save, self._part, self._file, self._wanted.title, task.folder, task.arguments.file_types
            )
        except NotTheFileError as why:
            task.note_failed(self._wanted, str(why), is_refusal=str(why) == LOGIN)
        except OSError as error:
            self._stop(error)
        else:
            task.note_saved(self._wanted, saved)
        self._part.discard()

    def finish(self) -> None:
        self._part.discard(keeps_resumable=True)
        self._task.context.recorder.unsaved += 1

    def fail(self, error: BaseException) -> None:
        if isinstance(error, Blocked):
            self._task.context.errors.note_contact()
        self._task.note_failed(self._wanted, explain(error))
        self.finish()

    def put_back(self) -> None:
        self._task.queue(self._wanted)
        self.finish()

    def abandon(self, error: BaseException) -> None:
        self._task.note_failed(self._wanted, describe_fault(error))
        self.finish()

    def _stop(self, error: OSError) -> None:
        self._task.queue(self._wanted)
        self._task.context.errors.failure = Stop("crashed", f"cannot write to {self._task.folder}: {error.strerror}")


def _plan_in_words(sizes: list[int | None], earlier: int, room: int, folder: Path) -> str:
    """Say what is about to be fetched.

    >>> _plan_in_words([2**20, None], 1, 2**30, Path("files"))
    'To download: 2 files, 1 MiB and 1 of unknown size. 1 is saved already. At most 1 GiB will be fetched, into files'
    """
    known, unknown = sum(filter(None, sizes)), sizes.count(None)
    size = " and ".join([in_bytes(known)] * bool(known) + [f"{unknown:,} of unknown size"] * bool(unknown))
    before = f" {counted(earlier, 'is', 'are')} saved already." * bool(earlier)
    files = ", ".join(filter(None, [counted(len(sizes), "file"), size]))
    return f"To download: {files}.{before} At most {in_bytes(room)} will be fetched, into {folder}"
