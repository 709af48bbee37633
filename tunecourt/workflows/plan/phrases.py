"""What can be understood of a user's words without an LLM."""

import re
from collections.abc import Iterable

from tunecourt.agent.answers import tidy
from tunecourt.core.contract import Contract
from tunecourt.core.draft import Change


def _words(text: str) -> frozenset[str]:
    return frozenset(word.replace("_", " ") for word in text.split())


YES = _words("y yes yeah yep ok okay sure s si sí sì sim vale dale oui ja j tak da да evet 是 好 はい 네 예 نعم हाँ")
NO = _words("n no nope non nein nee nej nei não nao nie нет hay\u0131r 不 否 不是 いいえ 아니요 لا नहीं")
NONE = NO | _words("- none nothing skip ninguno ninguna nada nenhum nenhuma aucun aucune rien keine keiner nessuno")
UNSURE = _words("not_sure no_idea i_don't_know don't_know dunno no_sé no_se não_sei je_ne_sais_pas weiß_nicht")
DONE = _words("done save finish listo guardar pronto salvar fini enregistrer fertig speichern fatto salva")
QUIT = _words("quit exit salir sair quitter beenden esci")
SHOW = _words("show draft mostrar borrador")
HELP = _words("help ? ayuda ajuda aide hilfe aiuto")
LOW = re.compile(r"\b(low|small|least|poor|ascend|baj[oa]|baix|menor|bas\b|basse|niedrig)", re.IGNORECASE)
HIGH = re.compile(r"\b(high|large|most|descend|alt[oa]|mayor|maior|haut|hoch|höch)", re.IGNORECASE)
EFFECT = re.compile(
    r"uplift|increment|persua|convin[cz]|causal|because of|thanks to|effect of|efecto de|efeito d|effet d|wirkung"
    r"|gracias a|would ?n[o']t (have|otherwise)|only if (we|they)|change (their|the outcome)|make (them|people) ",
    re.IGNORECASE,
)
NEED = re.compile(r"vuln[eé]r|\bpoor|poverty|needy|in need|pobre|pauvre|armut|bedürftig|pover[it]", re.IGNORECASE)
VALUES = re.compile(r"probabilit|probabilidad|predicted value|forecast|wahrscheinlich|pron[oó]stico", re.IGNORECASE)

_WHY = re.compile(r"\W*(why|explain|por ?qu[eé]|pourquoi|warum|perch[eé]|waarom|почему|为什么)\b", re.IGNORECASE)
_TRIALS = re.compile(
    r"(?<![\w.,])(-?\d[\d.,]*)\s*(?:trials?|trainings?|pruebas|intentos|ensayos|essais|versuche|tentativas|prove)\b",
    re.IGNORECASE,
)
_SHARE = re.compile(r"(\d+(?:[.,]\d+)?) ?(?:%|percent|por ciento)(?! ?(?:off|disc|de desc|desc|rab|de ré|coupon))")
_COUNT = re.compile(r"\b(?:top|best|first|primer[oa]s|mejores) (\d+)\b(?![.,]\d| ?%)")
_TERMS = "|".join(name.replace("_", "[-_]") for name in (*Contract.model_fields, "group"))


def bare(text: str) -> str:
    return text.casefold().strip(" .!¡。")


def folded(name: str) -> str:
    """A name as it can be typed: a sheet's header may hold line breaks."""
    return tidy(name, len(name)).casefold()


def is_yes(text: str) -> bool:
    return bare(text.strip()) in YES


def asks_why(text: str) -> bool:
    return bool(_WHY.match(text))


def term_named(name: str) -> str:
    name = name.strip().casefold().replace("-", "_")
    return "groups" if name == "group" else name


def assignments(text: str) -> list[Change]:
    """Those of `budget=20` or `time=day horizon=30d`. The first name may be misspelt."""
    if not re.match(r"(--)?[\w-]+\s*=", text):
        return []
    parts = (part.partition("=") for part in re.split(rf"[;,]?\s+(?=(?:--)?(?:{_TERMS})\s*=)", text))
    return [Change(name=term_named(name.lstrip("-")), value=value.strip()) for name, _, value in parts]


def trials(text: str) -> list[Change]:
    """The budget in "20 trials" or "make it 20 trials". A longer sentence says more than that."""
    found = _TRIALS.findall(text)
    if len(found) != 1 or len(text.split()) > 6 or asks_why(text):
        return []
    return [Change(name="budget", value=re.sub(r"[.,](?=\d{3}\b)", "", found[0]))]


def top_of(decision: str) -> str | None:
    """The K of a decision that acts on the top K."""
    if share := _SHARE.search(decision.casefold()):
        return f"{share[1].replace(',', '.')}%"
    return count[1] if (count := _COUNT.search(decision.casefold())) else None


def mentioned(text: str, names: Iterable[str], shortest: int = 1) -> list[str]:
    """The names that stand in the text as whole words, in its order."""
    text = folded(text)
    likely = (name for name in names if len(name) >= shortest and folded(name) in text)
    found = {name: re.search(rf"(?<!\w){re.escape(folded(name))}(?!\w)", text) for name in likely}
    return [name for _, name in sorted((match.start(), name) for name, match in found.items() if match)]
