"""Records to render, and ways to read a report."""

from markdown_it import MarkdownIt

from tunecourt.core.verdict import Estimate, Slice

HOSTILE = (
    "</svg></title><img src=x onerror=alert(1)><script>1</script>\"' a|b `c` [d](http://e.test) ![f](g.png) "
    "*h* _i_ ~~j~~ &amp; www.k.test l@m.test $n$ \\ [/red]"
)
ROW_MARKER = "ROWMARK"
QUESTIONS = [
    "Should we use it?",
    "What may be claimed?",
    "How much better than today's rule?",
    "Who is served badly?",
    "What was left out, and why?",
    "Did the search help?",
    "What was not checked?",
    "How can it be reproduced?",
]


def around(value, reach=0.05):
    return Estimate(value=value, low=value - reach, high=value + reach)


def changed(record, **fields):
    return record.model_copy(update=fields)


def with_verdict(record, **fields):
    return changed(record, verdict=changed(record.verdict, **fields))


def with_terms(record, **terms):
    return changed(record, plan=changed(record.plan, contract=changed(record.plan.contract, **terms)))


def many_groups():
    """200 of them: one below the baseline, one weak, 148 sound, 40 small and 10 absent."""

    def tested(number, concordance, **fields):
        figures = {"score": around(concordance), "concordance": around(concordance), "gain": around(0.1)}
        rates = {"selection_rate": 0.1, "miss_rate": 0.6, "status": "ok"}
        return Slice(column="shop", label=f"S{number}", rows=100 + number, **figures | rates | fields)

    return (
        *(tested(number, 0.9 - number / 1000) for number in range(148)),
        tested(148, 0.55, weak=True, elsewhere=0.8),
        tested(149, 0.78, status="below", gain=around(-0.1)),
        *(Slice(column="shop", label=f"S{number}", rows=7) for number in range(150, 190)),
        *(Slice(column="shop", label=f"S{number}", rows=0, status="absent") for number in range(190, 200)),
    )


def tokens(page):
    return MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse(page)


def words(token):
    return "".join(child.content for child in token.children)


def prose(page):
    """What a reader of the Markdown sees, a line for each paragraph or cell."""
    return "\n".join(words(token) for token in tokens(page) if token.type == "inline")


def headings(page):
    found = tokens(page)
    return [words(found[at + 1]) for at, token in enumerate(found) if (token.type, token.tag) == ("heading_open", "h2")]


def tables(page):
    """Each as rows of texts, the header first."""
    found, inside = [], False
    for token in tokens(page):
        inside = {"table_open": True, "table_close": False}.get(token.type, inside)
        if token.type == "table_open":
            found.append([])
        elif token.type == "tr_open":
            found[-1].append([])
        elif token.type == "inline" and inside:
            found[-1][-1].append(words(token))
    return found


def code(page):
    return [token.content for token in tokens(page) if token.type == "fence"]
