"""Open a run: find its folder, and take up its plan or make one, with the adviser and the user."""

import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

from tunecourt.agent.client import Client, replayable
from tunecourt.audits.suspicions import weigh_suspicions
from tunecourt.core.contract import LOOSE_TERMS, Contract
from tunecourt.core.errors import InputError
from tunecourt.core.finding import Finding
from tunecourt.core.record import Plan
from tunecourt.report.progress import Progress
from tunecourt.store.audits import folder_name, usual_folders
from tunecourt.store.folder import RunFolder
from tunecourt.workflows.adviser import Adviser, open_client
from tunecourt.workflows.consulting import Consulted, consult, read_adviser, readings
from tunecourt.workflows.experiment import Experiment, prepare
from tunecourt.workflows.placing import Placing
from tunecourt.workflows.planning import Ground, ground_for, make_plan
from tunecourt.workflows.request import Request

Ask = Callable[[str, Finding], bool | None]
"""Whether a suspected column is known when a row is ranked; None for no answer."""


@dataclass(frozen=True)
class Opened:
    experiment: Experiment
    folder: RunFolder
    plan: Plan
    adviser: Adviser
    placing: Placing


@dataclass(frozen=True)
class _Wanted:
    """The run that a command asks for."""

    request: Request
    experiment: Experiment
    purpose: str
    readings: dict[str, str]
    _prepared: dict[str, Experiment] = field(default_factory=dict)

    def differences(self, plan: Plan) -> list[str]:
        """A plan that differs only by what the user answered on opening it is the same run."""
        tables = self.experiment.tables
        found = [] if self.purpose == plan.purpose else [f"it holds '{plan.purpose}', and this is '{self.purpose}'"]
        contract = _with_answers(self.experiment.contract, plan.answers)
        if contract.parallel in (None, plan.contract.parallel or 1):  # a cluster may have set it
            contract = contract.model_copy(update={"parallel": plan.contract.parallel})
        found += contract.differences(plan.contract)
        for name in dict.fromkeys([*plan.tables, *tables]):
            if name in plan.tables and name in tables:
                found += tables[name].differences(plan.tables[name], name)
            else:
                found.append(
                    f"--holdout was {'given and is now not' if name in plan.tables else 'not given and now is'}"
                )
        flags = dict.fromkeys([*plan.readings, *self.readings])
        found += [f"{flag} says something else" for flag in flags if plan.readings.get(flag) != self.readings.get(flag)]
        return found or _other_reading(self.answered(plan.answers), plan)

    def answered(self, answers: Mapping[str, bool]) -> Experiment:
        contract = _with_answers(self.request.contract, answers)
        if contract == self.request.contract:
            return self.experiment
        if (key := contract.digest()) not in self._prepared:
            self._prepared[key] = prepare(replace(self.request, contract=contract))
        return self._prepared[key]


def _other_reading(experiment: Experiment, plan: Plan) -> list[str]:
    """Another version may read the same table otherwise, and a resumed run must never get another holdout."""
    if (experiment.target, experiment.split) != (plan.target, plan.split):
        return ["the target or the split now reads otherwise"]
    features = tuple(column.name for column in experiment.problem.schema.columns)
    return ["the features, or their order, differ"] * (features != plan.features)


def _with_answers(contract: Contract, answers: Mapping[str, bool]) -> Contract:
    """The contract's own word on a column stands."""
    fresh = {column: known for column, known in answers.items() if column not in (*contract.keep, *contract.exclude)}
    keep, exclude = ([column for column, known in fresh.items() if known == wanted] for wanted in (True, False))
    feature = tuple(column for column in contract.feature if column not in exclude)
    update = {"keep": (*contract.keep, *keep), "exclude": (*contract.exclude, *exclude), "feature": feature}
    return contract.model_copy(update=update)


def _usual_folder(wanted: _Wanted, progress: Progress) -> RunFolder:
    """`runs/TARGET`, or the first numbered sibling that is free or holds this very run."""
    stem = folder_name(wanted.experiment.contract.target)
    stem += "" if wanted.purpose == "tune" else f"-{wanted.purpose.split()[0]}"
    for number, folder in enumerate(map(RunFolder, usual_folders(stem)), 1):
        differences = wanted.differences(plan) if (plan := folder.plan()) else []
        if not differences and not folder.is_foreign():
            break
        if number == 1 and differences:
            progress.note(f"{folder.path} holds another run, and is left as it is: {'; '.join(differences)}.")
    return folder


@contextmanager
def opened(
    request: Request,
    purpose: str,
    out: str | os.PathLike[str] | None,
    progress: Progress,
    placing: Placing,
    ask: Ask | None = None,
) -> Iterator[Opened]:
    """The locked folder and its plan: the stored one if this is the same run, a new one if the folder is free."""
    experiment = prepare(request)
    wanted = _Wanted(request, experiment, purpose, readings(adviser := read_adviser(request, experiment)))
    folder = _usual_folder(wanted, progress) if out is None else RunFolder.at(out)
    is_new = folder.plan() is None and not folder.is_foreign()
    adviser = replace(adviser, client=_client(request.contract, folder))
    # All that needs no log is settled first, so that bad input leaves no folder behind.
    ground = ground_for(experiment) if is_new else None
    asks_llm = adviser.client is not None and adviser.written is None
    fresh = _planned(wanted, ground, adviser, progress, ask) if ground and not asks_llm else None
    with folder.locked(), experiment.problem.engine.running():
        if (plan := folder.plan()) is None:
            experiment, plan = fresh or _planned(wanted, ground or ground_for(experiment), adviser, progress, ask)
            contract = plan.contract.model_copy(update={"parallel": placing.parallel(plan.contract, progress)})
            folder.write_plan(plan := plan.model_copy(update={"contract": contract}))
        elif differences := wanted.differences(plan):
            raise InputError(
                f"{folder.path} holds a different run: {'; '.join(differences)}. "
                "Nothing was changed. Choose another --out, or go back to that run's terms to resume it."
            )
        else:
            experiment = wanted.answered(plan.answers)
            loose = experiment.contract.model_dump(include=set(LOOSE_TERMS), exclude_none=True)
            if (moved := plan.contract.model_copy(update=loose)) != plan.contract:
                folder.write_plan(plan := plan.model_copy(update={"contract": moved}))
        folder.write_contract(plan.contract)
        progress.plan(plan)
        yield Opened(experiment, folder, plan, adviser, placing)


def _client(contract: Contract, folder: RunFolder) -> Client | None:
    """None once all has been said: a finished run is printed again with no key."""
    if contract.llm is None or folder.comparison() or ((record := folder.record()) and record.commentary):
        return None
    earlier = [entry for entry in folder.exchanges() if not entry.get("later")]
    return open_client(contract, folder.log_exchange, earlier if folder.plan() else replayable(earlier))


def _planned(
    wanted: _Wanted, ground: Ground, adviser: Adviser, progress: Progress, ask: Ask | None
) -> tuple[Experiment, Plan]:
    experiment, answers = wanted.experiment, {}
    if ask and (answers := {column: True for column, finding in _suspects(experiment) if ask(column, finding)}):
        ground = ground_for(experiment := wanted.answered(answers))
    if adviser.client and adviser.written is None:
        progress.note(f"Asking {adviser.name} for advice.")
    consulted = consult(adviser, experiment, ground.space, ground.region)
    if ask and (more := _settled(consulted, experiment, ask)):
        experiment = wanted.answered(answers := answers | more)
    return experiment, make_plan(
        experiment, wanted.purpose, ground, consulted, readings=wanted.readings, answers=answers
    )


def _suspects(experiment: Experiment) -> list[tuple[str, Finding]]:
    """The columns that were left out on evidence short of proof, each with its finding."""
    doubted = {item.column for item in experiment.excluded if item.reason.startswith("suspected")}
    leaks = [finding for finding in experiment.findings if finding.code.startswith("leak-")]
    return list({column: finding for finding in leaks for column in finding.columns if column in doubted}.items())


def _settled(consulted: Consulted, experiment: Experiment, ask: Ask) -> dict[str, bool]:
    """The user's word on those of the adviser's suspects that would hold up the verdict."""
    if consulted.advice is None or not consulted.advice.suspicions:
        return {}
    findings = weigh_suspicions(consulted.advice, experiment.problem.probe_importance(), experiment.kept)
    answers = {finding.columns[0]: ask(finding.columns[0], finding) for finding in findings if finding.blocks}
    return {column: known for column, known in answers.items() if known is not None}
