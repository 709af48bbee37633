"""Ask and tell, for training jobs in any language. Each function returns the JSON object that its command prints."""

import json
import secrets
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import ConfigDict, Field, ValidationError, model_validator

from tunecourt.core.contract import seconds
from tunecourt.core.errors import InputError
from tunecourt.core.frozen import Frozen, explain
from tunecourt.core.record import FORMAT
from tunecourt.core.search_terms import SearchTerms
from tunecourt.core.space import Params, SearchSpace
from tunecourt.core.text import printable
from tunecourt.core.trial import Step
from tunecourt.optimizer.address import Address
from tunecourt.optimizer.database import Database
from tunecourt.optimizer.sharing import SharedSearch, Told
from tunecourt.optimizer.standings import contenders, pareto_front
from tunecourt.optimizer.study import KEY, STUDY_NAME, Study, study_id
from tunecourt.store.folder import RunFolder, checked
from tunecourt.workflows.search_terms import goal_of, search_terms, tableless_contract

Json = dict[str, Any]
_LONGEST_NAME = 200


class Message(Frozen):
    """What a worker tells of a trial: a `value`, final unless it has a `step`, or that it is `infeasible`."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    trial: int
    value: float | None = None
    step: Annotated[int, Field(ge=0, lt=2**31)] | None = None
    measures: dict[str, float] = {}  # noqa: RUF012
    infeasible: bool | str = False
    worker: str | None = None

    @model_validator(mode="after")
    def _says_one_thing(self) -> Self:
        if (self.value is None) == (self.infeasible is False):
            raise ValueError("give either a value, or infeasible with its reason")
        return self


def locate(study: str, storage: str | None) -> tuple[Address, str]:
    """The database and the name in it: `study` is a folder, or with `storage` a name."""
    if not 0 < len(study.strip()) <= _LONGEST_NAME or not study.isprintable():
        raise InputError(f"A study's name is 1 to {_LONGEST_NAME} printable characters.")
    file = RunFolder.at(study).study
    if storage is None:
        return Address.of(file), STUDY_NAME
    if file.exists():
        raise InputError(f"{study} is a folder with a study of its own. Drop --storage, and unset TUNECOURT_STORAGE.")
    return Address.of(storage), study


def _stored_terms(database: Database, name: str) -> SearchTerms | None:
    """None where there is no such study."""

    def read() -> SearchTerms | None:
        if (key := study_id(database, name)) is None:
            return None
        if (stored := database.storage.get_study_user_attrs(key).get(KEY)) is None:
            raise InputError(
                f"The study {name!r} in {database.address} was not made by `tunecourt study create`. "
                "Choose another name, or read that one with `tunecourt audit --storage`."
            )
        return checked(stored, SearchTerms, f"The study in {database.address}")

    return database.transact(name, read)


@contextmanager
def _joined(study: str, storage: str | None) -> Iterator[SharedSearch]:
    address, name = locate(study, storage)
    with closing(Database(address, create=False)) as database:
        if (terms := _stored_terms(database, name)) is None:
            raise InputError(f"There is no study {name!r} in {address}. Make it with `tunecourt study create`.")
        yield SharedSearch(database, name, terms)


def create(
    study: str,
    storage: str | None,
    space: SearchSpace,
    *,
    direction: str,
    strategy: str = "bo",
    minimize: Sequence[str] = (),
    limit: Mapping[str, Any] | None = None,
    starts: Sequence[Params] = (),
    lease: str | None = None,
    **shared: Any,
) -> Json:
    """Creating the same study again is harmless, so every worker may begin with it."""
    goal = goal_of(direction, minimize, limit)
    terms = search_terms(tableless_contract(**shared), space, space, goal, strategy, starts)
    terms = terms.model_copy(update={"lease": _lease(lease)})
    address, name = locate(study, storage)
    folder = RunFolder.at(study)
    if storage is None and folder.holds_more_than(folder.study.name) and not folder.study.exists():
        raise InputError(f"{study} exists, and is neither a study nor an empty folder. Choose another name.")
    with closing(Database(address, create=True)) as database:

        def find_or_make() -> bool:
            if stored := _stored_terms(database, name):
                if differences := terms.differences(stored):
                    raise InputError(f"{study} is a different study: {'; '.join(differences)}. Choose another name.")
                return False
            Study(database, space, goal, name).describe(terms.model_dump(mode="json"))
            return True

        created = database.transact(name, find_or_make)
    made = {"created": created, "direction": direction, "budget": terms.budget, "space": space.to_tables()}
    return {"format": FORMAT, "study": study, "storage": repr(address), **made}


def _lease(text: str | None) -> float | None:
    try:
        lease = seconds(text)
    except ValueError as error:
        raise InputError(f"--lease: {error}.") from None
    if lease == 0:
        raise InputError(f"--lease {text} would take every trial from its worker at once. Give a longer time.")
    return lease


def ask(study: str, storage: str | None, worker: str | None, count: int) -> Json:
    """With no name, a worker gets a new one, and so new trials."""
    if count < 1:
        raise InputError(f"--count is how many trials to hand out, 1 or more; got {count}.")
    worker = worker or f"worker-{secrets.token_hex(4)}"
    with _joined(study, storage) as search:
        trials = [{"number": t.number, "params": t.params, "origin": t.origin} for t in search.hand_out(worker, count)]
        return {"format": FORMAT, "worker": worker, "trials": trials, "done": search.is_done}


def tell(study: str, storage: str | None, told: Any) -> Json:
    try:
        message = Message.model_validate(told)
    except ValidationError as error:
        raise InputError(f'In the result, {explain(error)} A result is like {{"trial": 0, "value": 0.9}}.') from None
    with _joined(study, storage) as search:
        answer = _told(search, message)
        verdict = {"state": answer.trial.state, "recorded": answer.recorded, "stop": answer.stop}
        return {"format": FORMAT, "trial": message.trial, **verdict, "done": search.is_done}


def _told(search: SharedSearch, message: Message) -> Told:
    if message.value is None:
        reason = f": {printable(message.infeasible)}" if isinstance(message.infeasible, str) else ""
        return search.finish(message.trial, None, f"infeasible{reason}"[:300], message.worker)
    final = message.step is None
    step = Step(value=message.value, measures=message.measures, fits=int(final), final=final, at=message.step)
    if final:
        return search.finish(message.trial, step, worker=message.worker)
    return search.report(message.trial, step, message.worker)


def best(study: str, storage: str | None) -> Json:
    """Only a complete trial that keeps the limits can be the best; until there is one, it is null."""
    with _joined(study, storage) as search:
        goal, states = search.setting.goal, Counter(trial.state for trial in search.trials)
        leader = next(iter(contenders(search.history, goal)), None)
        return {
            "format": FORMAT,
            "best_trial": leader and leader.number,
            "best_value": leader and leader.value,
            "best_params": leader and leader.params,
            **(
                {"pareto": [trial.number for trial in pareto_front(search.history, goal)]} if goal.also_minimize else {}
            ),
            "budget": search.setting.budget,
            **{state: states[state] for state in ("complete", "stopped", "failed", "running")},
            "done": search.is_done,
            "trials": [trial.projection() for trial in search.trials],
        }


def read_json(text: str, what: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{what} is not JSON: {error}.") from None


def space_from(source: str, standard_input: Any) -> SearchSpace:
    """A TOML or JSON file, JSON itself, or `-` for JSON on standard input."""
    from tunecourt.data.reading import read_text  # late, since asking and telling need no pandas
    from tunecourt.workflows.request import read_space

    if source == "-" or source.lstrip().startswith("{"):
        return read_space(read_json(standard_input.read() if source == "-" else source, "The space"))
    path = Path(source).expanduser()
    return read_space(read_json(read_text(path), source) if path.suffix.lower() == ".json" else path)
