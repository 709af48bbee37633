"""The opening consultation: advice on the space, and a judgement of each column."""

from dataclasses import dataclass

from tunecourt.agent.client import Client
from tunecourt.agent.columns import Judged, ask_about, read_written
from tunecourt.audits.suspicions import measure
from tunecourt.core.advice import Advice
from tunecourt.core.consultation import Task
from tunecourt.core.finding import Finding
from tunecourt.core.space import SearchSpace
from tunecourt.data.dictionary import read_dictionary
from tunecourt.data.profile import profile_columns
from tunecourt.workflows.adviser import Adviser, digest_of, read_advice
from tunecourt.workflows.experiment import Experiment
from tunecourt.workflows.request import Request
from tunecourt.workflows.steering import opening_advice


@dataclass(frozen=True)
class Consulted:
    advice: Advice | None = None
    findings: tuple[Finding, ...] = ()


def read_adviser(request: Request, experiment: Experiment, client: Client | None = None) -> Adviser:
    written = None if request.advice is None else read_advice(request.advice)
    return Adviser(client, written, read_dictionary(request.describe, list(experiment.tables["the table"].columns)))


def readings(adviser: Adviser) -> dict[str, str]:
    """By flag, a digest of what was read."""
    of_advice = None if adviser.written is None else digest_of(adviser.written)
    digests = {"--describe": adviser.dictionary.digest(), "--advice": of_advice}
    return {flag: digest for flag, digest in digests.items() if digest}


def consult(adviser: Adviser, experiment: Experiment, space: SearchSpace, region: SearchSpace) -> Consulted:
    """A wrong key or model name raises. Any other failure costs only the advice, and is a finding."""
    if adviser.client is None and adviser.written is None:
        return Consulted()
    advice, of_space = opening_advice(adviser, experiment, space, region)
    problem = experiment.problem
    profiles = profile_columns(problem.schema, experiment.profiles)
    if adviser.client is None or adviser.written is not None:
        judged = read_written(adviser.written or {}, [profile.name for profile in profiles])
    else:
        judged = ask_about(
            adviser.client, Task.of(experiment.contract, adviser.dictionary), profiles, adviser.dictionary
        )
    if rulings := measure(judged.rulings, problem, profiles):
        advice = advice or Advice(model=adviser.name, region=region)
        advice = advice.model_copy(update={"rulings": (*advice.rulings, *rulings)})
    return Consulted(advice, (of_space, _of_columns(adviser, judged, len(profiles))))


def _of_columns(adviser: Adviser, judged: Judged, features: int) -> Finding:
    suspects = sum(ruling.accepted for ruling in judged.rulings)
    message = f"{adviser.name} judged {judged.judged} of {features} features by their meaning, and suspects {suspects}."
    if judged.faults:
        message += f" The rest went unjudged: {'; '.join(fault.rstrip('.') for fault in judged.faults[:2])}."
    return Finding(code="advice-columns", status="passed" if judged.judged == features else "not-run", message=message)
