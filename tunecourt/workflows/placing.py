"""Where a search's trials run, and where they are kept. Neither changes what the trials are."""

import os
import secrets
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tunecourt.core.contract import Contract, seconds
from tunecourt.core.errors import InputError, missing_extra
from tunecourt.core.space import SearchSpace
from tunecourt.core.trial import Goal, Work
from tunecourt.optimizer.address import Address
from tunecourt.optimizer.children import Children, packed
from tunecourt.optimizer.database import Database
from tunecourt.optimizer.executors import Bench, Executor, Here
from tunecourt.optimizer.study import Study, study_id
from tunecourt.report import wording
from tunecourt.report.progress import Progress
from tunecourt.store.audits import folder_name
from tunecourt.store.folder import StudyPointer

if TYPE_CHECKING:
    from tunecourt.optimizer.cluster import Cluster

Storage = str | os.PathLike[str]
_LEAST_ROUNDS = 3
"""A search whose trials all start at once learns nothing from them."""


@dataclass(frozen=True)
class Placing:
    database: Database | None = None
    cluster: "Cluster | None" = None

    def parallel(self, contract: Contract, progress: Progress, for_a_thread: int = 1) -> int | None:
        """The contract's, or on a cluster this many trials for each of its threads."""
        if contract.parallel or self.cluster is None:
            return contract.parallel
        if not (threads := self.cluster.threads):
            progress.note("The Dask cluster has no worker yet. The trials wait for one.")
        width = max(1, min(for_a_thread * threads, contract.budget // _LEAST_ROUNDS))
        progress.note(f"{wording.count(width, 'trial')} will run at once; --parallel sets that.")
        return width

    @contextmanager
    def bench(self, work: Work, contract: Contract) -> Iterator[Bench]:
        executor: Executor
        timeout = seconds(contract.trial_timeout)
        if self.cluster:
            executor = self.cluster.executor(packed(work))
        else:
            executor = Here(work) if timeout is None else Children(packed(work))
        with closing(executor):
            yield Bench(executor, timeout)

    @contextmanager
    def study(self, file: Path | None, space: SearchSpace, goal: Goal) -> Iterator[Study]:
        """In `file`, or in the database. A search may move there; once ended, it leaves a whole copy in `file`."""
        pointer = StudyPointer.beside(file) if file else None
        if pointer and self.database is None:
            raise pointer.elsewhere
        if self.database is None or file is None or StudyPointer.has_returned(file):
            with closing(Study(file, space, goal)) as study:
                yield study
            return
        if pointer and study_id(self.database, pointer.study) is None:
            raise InputError(f"{self.database.address} has no such study as this run's. {pointer.elsewhere}")
        name = pointer.study if pointer else f"{folder_name(file.resolve().parent.name)}-{secrets.token_hex(4)}"
        study = Study(self.database, space, goal, name)
        with closing(Study(file, space, goal)) as local:
            if pointer is None:
                study.copy_from(local)
                pointer = StudyPointer(storage=repr(self.database.address), study=name)
                pointer.write_beside(file)
            yield study
            local.copy_from(study)
            pointer.model_copy(update={"is_copied": True}).write_beside(file)


@contextmanager
def placed(contract: Contract, storage: Storage | None, dask: Any) -> Iterator[Placing]:
    """Both are reached now, so that a wrong address is an error before any work."""
    if contract.engine == "h2o" and (dask is not None or contract.trial_timeout):
        raise InputError("H2O trains in its own server, so it takes neither --dask nor --trial-timeout. See --h2o-url.")
    with ExitStack() as stack:
        database = cluster = None
        if storage is not None:
            database = stack.enter_context(closing(Database(Address.of(storage), create=True)))
        if dask is not None:
            if not find_spec("distributed"):
                raise missing_extra("--dask", "dask")
            from tunecourt.optimizer.cluster import connected

            cluster = stack.enter_context(connected(dask))
        yield Placing(database, cluster)
