"""The optimizer on any function."""

import os
from collections.abc import Callable, Generator, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from typing import Any

from tunecourt.agent.answers import NoAnswer, Refused
from tunecourt.agent.client import Client, replayable
from tunecourt.agent.propose import ask_for_proposal
from tunecourt.agent.rulings import Bounds
from tunecourt.agent.written import written_proposal
from tunecourt.core.advice import ADVICE_FILE
from tunecourt.core.contract import Contract
from tunecourt.core.errors import InputError
from tunecourt.core.search_terms import SearchTerms
from tunecourt.core.space import Params
from tunecourt.core.trial import Step
from tunecourt.optimizer.course import Course
from tunecourt.optimizer.driver import drive
from tunecourt.optimizer.loading import load_botorch
from tunecourt.optimizer.narrowing import narrowed
from tunecourt.optimizer.search import Search
from tunecourt.optimizer.strategies import make_strategy
from tunecourt.optimizer.strategy import Proposal, Setting
from tunecourt.report.progress import Pace, Progress
from tunecourt.store.folder import SearchFolder
from tunecourt.workflows.adviser import digest_of, open_client, read_advice
from tunecourt.workflows.optimized import Optimized
from tunecourt.workflows.placing import Placing, Storage, placed
from tunecourt.workflows.request import read_space
from tunecourt.workflows.search_terms import Direction, goal_of, search_terms, tableless_contract
from tunecourt.workflows.steering import Checkpoints, advice_on_any_space

Function = Callable[[Params], float | Mapping[str, float]]


def optimize(
    function: Function,
    space: Any,
    *,
    budget: int = 30,
    direction: Direction = "minimize",
    strategy: Any = "bo",
    acquisition: str = "logei",
    seed: int = 0,
    minimize: str | Sequence[str] = (),
    limit: Mapping[str, float] | None = None,
    starts: Sequence[Params] = (),
    advice: str | os.PathLike[str] | Mapping[str, Any] | None = None,
    about: str | None = None,
    narrow: Optimized | None = None,
    time_limit: float | str | None = None,
    trial_timeout: float | str | None = None,
    parallel: int | None = None,
    out: str | os.PathLike[str] | None = None,
    storage: Storage | None = None,
    dask: Any = None,
    quiet: bool = True,
    llm: str | None = None,
    llm_url: str | None = None,
    llm_calls: int | None = None,
    llm_tokens: int | None = None,
    llm_timeout: float | str | None = None,
) -> Optimized:
    """Search `space`, a space file or its tables as a dict, with `budget` calls of `function(params)`.

    The function returns a number, or a dict of `value` and other measures, which `minimize` trades against the value
    and `limit` caps. An exception or a NaN is a failed trial. `starts` are tried first. `narrow` searches around the
    best trials of an earlier result. Written `advice`, or that of an `llm` that is told what the function is `about`,
    is followed while it does well.

    With `out`, the trials and a report go to that folder, and the same call again resumes the search.
    `parallel` calls run in threads; with `trial_timeout` in child processes, and with `dask` on that cluster.
    """
    if not callable(function):
        raise InputError(
            f"The first argument is the function to optimize, and the second its space; got {function!r:.60}."
        )
    if not isinstance(narrow, Optimized | None):
        raise InputError(f"narrow takes what an earlier optimize returned; got {narrow!r:.60}.")
    if storage is not None and out is None:
        raise InputError("storage= needs out=, the folder that names this search's study and guards it.")
    contract = tableless_contract(
        budget=budget,
        seed=seed,
        acquisition=acquisition,
        parallel=parallel,
        time_limit=time_limit,
        trial_timeout=trial_timeout,
        llm=llm,
        llm_url=llm_url,
        llm_calls=llm_calls,
        llm_tokens=llm_tokens,
        llm_timeout=llm_timeout,
    )
    legal, progress = read_space(space), Progress(quiet)
    region = legal if narrow is None else narrowed(legal, narrow.history, narrow.goal)
    terms = search_terms(contract, legal, region, goal_of(direction, minimize, limit), strategy, starts)
    terms = terms.model_copy(update={"adviser": llm}) if advice is None else _with_written(terms, read_advice(advice))
    folder = None if out is None else SearchFolder.at(out)
    with placed(contract, storage, dask) as placing, folder.locked() if folder else nullcontext():
        stored, notes = folder and folder.terms(), list[str]()
        # A call is a single job, so a second in the queue keeps a thread busy while a slow trial holds up the rest.
        width = contract.parallel or (stored.parallel if stored else placing.parallel(contract, progress, 2) or 1)
        terms, contract = terms.model_copy(update={"parallel": width}), contract.model_copy(update={"parallel": width})
        if stored and (differences := terms.differences(stored)):
            raise InputError(
                f"{out} holds a different search: {'; '.join(differences)}. Nothing was changed. Choose another out."
            )
        client = _client(contract, folder, is_resumed=bool(stored))
        terms = stored or (_with_llm(terms, client, about, notes) if client and advice is None else terms)
        if folder and not stored:
            folder.write_terms(terms)
        found = _search(function, terms, strategy, contract, placing, folder, client, progress)
        found = replace(found, notes=(*notes, *found.notes))
        if folder:
            from tunecourt.workflows.study_audit import study_files  # late, like the audit itself

            folder.write_results(found.result, study_files(found.audit))
    return found


def _with_written(terms: SearchTerms, written: Mapping[str, Any]) -> SearchTerms:
    advice = advice_on_any_space(written_proposal(written), ADVICE_FILE, terms.space, terms.region, terms.budget)
    return terms.model_copy(update={"adviser": f"written advice {digest_of(written)}", "advice": advice})


def _client(contract: Contract, folder: SearchFolder | None, is_resumed: bool) -> Client | None:
    if folder is None:
        return open_client(contract, lambda entry: None)
    earlier = folder.exchanges()
    return open_client(contract, folder.log_exchange, earlier if is_resumed else replayable(earlier))


def _with_llm(terms: SearchTerms, client: Client, about: str | None, notes: list[str]) -> SearchTerms:
    direction = "maximize" if terms.goal.maximize else "minimize"
    summary = {"objective": "a function", "direction": direction, "budget": terms.budget}
    try:
        proposal = ask_for_proposal(client, summary | ({"about": about} if about else {}), terms.space, terms.region)
    except Refused:
        raise
    except NoAnswer as error:
        notes.append(f"{client.model} gave no advice on the space: {str(error).rstrip('.')}.")
        return terms
    advice = advice_on_any_space(proposal, client.model, terms.space, terms.region, terms.budget)
    return terms.model_copy(update={"advice": advice})


def _search(
    function: Function,
    terms: SearchTerms,
    strategy: Any,
    contract: Contract,
    placing: Placing,
    folder: SearchFolder | None,
    client: Client | None,
    progress: Progress,
) -> Optimized:
    goal = terms.goal
    setting = Setting(terms.budget, terms.seed, goal, terms.acquisition, parallel=terms.parallel)
    checkpoints = Checkpoints(client, Bounds(terms.space), goal, terms.budget, progress.note) if client else None
    course = Course(terms.region, terms.advice, setting, reviser=checkpoints) if terms.advice or checkpoints else None
    if terms.parallel > 1 and terms.strategy in ("bo", "gp"):
        load_botorch().result()  # SciPy, in a function that runs meanwhile, trips over a half-imported torch
    with (
        placing.study(folder.study if folder else None, terms.space, goal) as study,
        placing.bench(partial(_evaluate, function), contract) as bench,
        progress.trials("Optimizing", Pace(contract, goal, "value")) as on_trial,
    ):

        def objective(params: Params) -> Generator[Step, None, None]:
            yield from bench.for_a_trial()([params])

        first = [Proposal(params, "warm-start") for params in terms.starts]
        search = Search(study, terms.region, make_strategy(strategy, setting), setting, first, course)
        ended = (folder.ending() if folder else None) or drive(search, objective, terms.time_limit, on_trial)
    outages = (each.message for each in (checkpoints.findings() if checkpoints else ()) if each.status != "passed")
    # Advice may have led beyond the region.
    searched = terms.space if course else terms.region
    name, path = getattr(function, "__name__", "a function"), folder.path if folder else None
    return Optimized(tuple(search.history), goal, ended, searched, name, terms.advice, tuple(outages), path)


def _evaluate(function: Function, configurations: Sequence[Params]) -> list[Step]:
    [params] = configurations
    result = function(dict(params))
    measures = dict(result) if isinstance(result, Mapping) else {"value": result}
    try:
        numbers = {str(name): float(number) for name, number in measures.items()}
        return [Step(value=numbers.pop("value"), measures=numbers)]
    except (TypeError, ValueError, KeyError):
        raise InputError(
            f"The function returned {result!r:.60}. Return a number, or a dict of numbers that has 'value'."
        ) from None
