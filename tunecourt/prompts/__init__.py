"""Prompt texts, as files."""

from importlib.resources import files


def prompt(name: str) -> str:
    return files(__name__).joinpath(f"{name}.md").read_text(encoding="utf-8")
