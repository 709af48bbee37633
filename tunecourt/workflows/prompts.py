"""`--show-prompts`: the requests that would go to the LLM. Nothing is sent, spent or written."""

from collections.abc import Callable, Mapping
from functools import wraps
from typing import Any, TypeVar, cast

from tunecourt.agent.client import Entry
from tunecourt.core.contract import Contract
from tunecourt.core.errors import InputError
from tunecourt.workflows.adviser import open_client
from tunecourt.workflows.consulting import consult, read_adviser
from tunecourt.workflows.experiment import prepare
from tunecourt.workflows.planning import ground_for
from tunecourt.workflows.request import Table, read_request

Workflow = TypeVar("Workflow", bound=Callable[..., Any])


def opening_prompts(data: Table | Contract, terms: Mapping[str, Any]) -> list[Entry]:
    request, shown = read_request(data, terms), list[Entry]()
    experiment = prepare(request)
    ground = ground_for(experiment)
    client = open_client(request.contract, lambda entry: None, show=shown.append)
    consult(read_adviser(request, experiment, client), experiment, ground.space, ground.region)
    return shown


def showing_prompts(workflow: Workflow) -> Workflow:
    """With `show_prompts=True`, the workflow returns the bodies of its opening requests instead of running."""

    @wraps(workflow)
    def run(data: Any = None, *, show_prompts: bool = False, **options: Any) -> Any:
        if not show_prompts:
            return workflow(data, **options)
        if data is None:
            raise InputError("--show-prompts needs a table or a contract.")
        own = workflow.__kwdefaults__ or {}
        return opening_prompts(data, {name: value for name, value in options.items() if name not in own})

    return cast(Workflow, run)
