"""What a parameter's name and range say about its kind: a step size, a penalty, a share, and where it must end."""

import math
import re

from tunecourt.core.space import Parameter, SearchSpace

_STEP_SIZE = re.compile(r"_(lr|eta0?|learn(ing)?_?rate|step_?size)_")
_PENALTY = re.compile(r"_(alpha|lambda|gamma|c|l1|l2|reg|regulari[sz]ation|penalty|weight_decay|wd|eps|epsilon|tol)_")
_SHARE = re.compile(
    r"(sample|samples|frac|fraction|ratio|share|proportion|prob|probability|dropout|momentum|max_features|quantile)_"
    r"|colsample|_(rsm|beta_?[12]|discount|rho)_"
)
_AT_LEAST_TWO = re.compile(r"samples_split|leaves|leaf_nodes|clusters")


def _words(parameter: Parameter) -> str:
    """The name in snake case, between underscores."""
    return re.sub(r"[\W_]+", "_", re.sub(r"(?<=[a-z])(?=[A-Z])", "_", f"_{parameter.name}_")).lower()


def is_whole(parameter: Parameter) -> bool:
    return parameter.type == "int" or (parameter.listed and all(isinstance(v, int) for v in parameter.values))


def is_step_size(parameter: Parameter) -> bool:
    return parameter.type == "float" and bool(_STEP_SIZE.search(_words(parameter))) and not is_share(parameter)


def is_penalty(parameter: Parameter) -> bool:
    return parameter.type == "float" and bool(_PENALTY.search(_words(parameter))) and not is_share(parameter)


def is_share(parameter: Parameter) -> bool:
    low, high = parameter.ends
    if is_whole(parameter) or low < 0 or high > 1:
        return False
    # A linear range such as 0.5 to 1 is a share under any name.
    return bool(_SHARE.search(_words(parameter))) or (low >= 0.1 and high >= 0.9 and not parameter.log)


def limits(parameter: Parameter, legal: SearchSpace | None) -> tuple[float, float]:
    """How far the range could go: the engine's bounds where they are known, else those that its kind implies."""
    if legal and parameter.name in legal.names and not legal[parameter.name].listed:
        return legal[parameter.name].ends
    low = parameter.ends[0]
    least = -math.inf if low < 0 else 0.0
    if is_whole(parameter) and low >= 1:
        least = min(low, 2 if _AT_LEAST_TWO.search(_words(parameter)) else 1)
    return least, 1.0 if is_share(parameter) else math.inf
