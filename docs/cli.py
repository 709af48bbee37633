"""Writes the command line's reference from its help: `python docs/cli.py`."""

import inspect
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import typer

from tunecourt.cli.app import app

OPENING = """# The command line

Generated from the help texts by `python docs/cli.py`. A flag is described where it first appears.

Progress goes to standard error; `--quiet` stops it. `--json` prints one object in place of the summary.

| Exit status | Meaning |
|---|---|
| 0 | Done |
| 2 | Bad input, or a disk, database or cluster that failed. The message names the cause and the fix |
| 3 | With `--check`: the verdict is not a pass |
| 130 | Stopped by Ctrl-C |"""


def commands(group: Any, words: str) -> Iterator[tuple[str, Any]]:
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from commands(command, f"{words} {name}")
        else:
            yield f"{words} {name}", command


def row(parameter: Any) -> str:
    is_flag = parameter.param_type_name == "option"
    spelling = " ".join(filter(None, [is_flag and parameter.opts[0], parameter.metavar]))
    text = parameter.help or ""
    if is_flag and parameter.required:
        text += " Required."
    elif is_flag and parameter.default and "Default" not in text:
        text += f" Default: {parameter.default}."
    if parameter.envvar:
        text += f" Also read from `{parameter.envvar}`."
    return "| `" + spelling.replace("|", "\\|") + "` | " + text.replace("|", "\\|") + " |"


def reference() -> str:
    parts, described = [OPENING], set()
    for words, command in commands(typer.main.get_command(app), "tunecourt"):
        summary, _, examples = inspect.cleandoc(command.help).partition("\b")
        shown = {row(each): each for each in command.params if not each.hidden}
        known = [f"`{each.opts[0]}`" for text, each in shown.items() if text in described and "-" in each.opts[0]]
        rows = [text for text, each in shown.items() if f"`{each.opts[0]}`" not in known]
        described.update(shown)
        parts += [f"## {words}", summary.strip(), f"```sh\n{examples.strip()}\n```"]
        parts.append("\n".join(["| Argument | Meaning |", "|---|---|", *rows]))
        parts += [f"As above: {', '.join(known)}."] * bool(known)
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    Path(__file__).with_suffix(".md").write_text(reference(), encoding="utf-8")
