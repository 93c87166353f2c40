"""Leases on sites, as jobs in a Procrastinate queue."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from typing import Any

import psycopg
from procrastinate import App, PsycopgConnector, exceptions
from procrastinate.jobs import Job, Status
from procrastinate.schema import SchemaManager
from sqlalchemy import Connection, inspect, text

from smartcrawler.cluster.lease import STALLED_SECONDS, Lease
from smartcrawler.errors import StoreError, StoreUnavailableError
from smartcrawler.store.db.database import Database, may_pass

_RECONNECT_SECONDS = 2.0

# With autocommit a frozen worker holds no row lock. After a failure, each try makes a new attempt to connect.
_POOL: dict[str, Any] = {"timeout": 10, "reconnect_timeout": 2, "kwargs": {"autocommit": True}}


class Jobs:
    """The queue of leases, with one job for each.

    A job only grants a lease. What is left to do follows from the database, so a lost job loses nothing.
    """

    def __init__(self, database: Database, queue: str) -> None:
        self._database, self._queue = database, queue
        url = database.engine.url.set(drivername="postgresql").render_as_string(hide_password=False)
        self._app = App(connector=PsycopgConnector(conninfo=url, min_size=1, max_size=2, **_POOL))
        self._manager = self._app.job_manager
        self._worker = 0
        self._taken: dict[str, Job] = {}

    async def open(self) -> None:
        with self._database.writing() as connection:
            if not inspect(connection).has_table("procrastinate_jobs"):
                connection.exec_driver_sql(SchemaManager.get_schema().replace("%", "%%"))
        async with self._explained():
            await self._app.open_async()
            self._worker = await self._manager.register_worker()

    async def listen(self, on_offer: Callable[[], None]) -> None:
        """Call back whenever a lease is offered, until cancelled. A notice that is missed only costs time."""

        async def notified(**_: Any) -> None:
            on_offer()

        while True:
            with suppress(exceptions.ProcrastinateException, psycopg.Error):
                await self._manager.listen_for_jobs(on_notification=notified, queues=[self._queue])
            await asyncio.sleep(_RECONNECT_SECONDS)

    async def close(self, *, is_last: bool) -> None:
        async with self._explained():
            for site in list(self._taken):
                await self.finish(site)
            for job in await self._manager.list_jobs_async(queue=self._queue, status="todo") if is_last else ():
                await self._manager.cancel_job_by_id_async(job.id or 0, delete_job=True)
            await self._manager.unregister_worker(self._worker)
            await self._app.close_async()

    async def offer(self, lease: Lease, priority: int) -> None:
        lock, once = f"{self._queue} {lease.slot}", f"{self._queue} {lease.site}"
        deferrer = self._app.configure_task(
            "turn", allow_unknown=True, queue=self._queue, priority=priority, lock=lock, queueing_lock=once
        )
        async with self._explained():
            with suppress(exceptions.AlreadyEnqueued):
                await deferrer.defer_async(**lease._asdict())

    async def take(self) -> Lease | None:
        async with self._explained():
            # Two workers can pick jobs with one lock at the same moment. The index lets only one through.
            with suppress(exceptions.UniqueViolation):
                if job := await self._manager.fetch_job([self._queue], self._worker):
                    lease = _lease_of(job)
                    self._taken[lease.site] = job
                    return lease
        return None

    async def finish(self, site: str) -> None:
        if job := self._taken.get(site):
            async with self._explained():
                await self._delete(job)
            del self._taken[site]

    def holds(self, site: str) -> bool:
        return site in self._taken

    def beat(self, connection: Connection) -> None:
        """Send a heartbeat without the event loop."""
        connection.execute(
            text("UPDATE procrastinate_workers SET last_heartbeat = now() WHERE id = :id"), {"id": self._worker}
        )

    async def survey(self, *, frees_stalled: bool) -> tuple[list[Lease], int]:
        """Send a heartbeat, free the sites of dead workers, and return all leases and how many of them wait."""
        async with self._explained():
            await self._manager.update_heartbeat(self._worker)
            if frees_stalled:
                silent = self._manager.get_stalled_jobs(queue=self._queue, seconds_since_heartbeat=STALLED_SECONDS)
                for job in await silent:
                    await self._delete(job)
            jobs = list(await self._manager.list_jobs_async(queue=self._queue))
            own = {job.id: job for job in jobs if job.worker_id == self._worker}
            # Others have freed what it took while it was silent, and a lost connection may have hidden a taken job.
            self._taken = {site: job for site, job in self._taken.items() if own.pop(job.id, None)}
            for job in own.values():
                await self._delete(job)
        return [_lease_of(job) for job in jobs], sum(job.status == "todo" for job in jobs)

    async def _delete(self, job: Job) -> None:
        try:
            await self._manager.finish_job(job, Status.SUCCEEDED, delete_job=True)
        except exceptions.ConnectorException as error:
            if _may_pass(error):  # otherwise another worker was quicker
                raise

    @asynccontextmanager
    async def _explained(self) -> AsyncIterator[None]:
        try:
            yield
        except (exceptions.ProcrastinateException, psycopg.Error) as error:
            cause = str(error.__cause__ or error).strip().partition("\n")[0]
            kind = StoreUnavailableError if _may_pass(error) else StoreError
            raise kind(f"cannot use the queue in the database {self._database.name}: {cause}") from error


def _may_pass(error: BaseException) -> bool:
    return may_pass(error.__cause__) or may_pass(error)


def _lease_of(job: Job) -> Lease:
    return Lease._make(job.task_kwargs[name] for name in Lease._fields)
