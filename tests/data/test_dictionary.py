import json

import pandas as pd
import pytest

from tunecourt.core.errors import InputError
from tunecourt.data.dictionary import read_dictionary

COLUMNS = ["age", "age group", "año", "y"]
MEANINGS = {"age": "In years", "age group": "Banded", "año": "El año"}
FILES = {
    "header.csv": "Variable;Meaning\n" + "".join(f"{name};{text}\n" for name, text in MEANINGS.items()) + "gone;Old\n",
    "bare.csv": "".join(f"{name},{text}\n" for name, text in MEANINGS.items()),
    "flat.json": json.dumps(MEANINGS),
    "fields.json": json.dumps({"fields": [{"name": n, "description": text} for n, text in MEANINGS.items()]}),
    "nested.toml": "".join(f'[columns."{name}"]\ndescription = "{text}"\n' for name, text in MEANINGS.items()),
    "list.md": "- `age`: In years\n- **Age Group** \N{EN DASH} Banded\n| año | El año |\n",
    "numbered.txt": "1 - age: In years\n2. age group = Banded\naño\tEl año\n",
}


@pytest.mark.parametrize("name", FILES)
def test_a_dictionary_is_read_as_people_keep_one(tmp_path, name):
    (tmp_path / name).write_text(FILES[name], encoding="utf-8-sig")
    assert read_dictionary(name, COLUMNS).columns == MEANINGS


def test_sheets_frames_and_dicts_are_read_and_prose_is_kept_as_notes(tmp_path):
    frame = pd.DataFrame({"#": [1, 2, 3], "name": list(MEANINGS), "meaning": list(MEANINGS.values())})
    frame.to_excel("book.xlsx", index=False)
    assert [read_dictionary(source, COLUMNS).columns for source in ("book.xlsx", frame, MEANINGS)] == [MEANINGS] * 3
    (tmp_path / "notes.txt").write_text("Agents call each client.\nage: In years\n")
    assert read_dictionary("notes.txt", COLUMNS).notes == "Agents call each client."


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("data.csv", "age,age group,año,y\n1,a,2,0\n", "own header"),
        ("data.txt", "age;age group;año;y\n1;a;2;0\n", "own header"),
        ("other.csv", "a,b\n1,2\n", "names no column"),
        ("broken.json", "{", "not valid JSON"),
        ("absent.md", None, "Cannot read absent.md"),
    ],
)
def test_the_data_itself_or_a_broken_file_is_refused(tmp_path, name, content, message):
    if content:
        (tmp_path / name).write_text(content, encoding="utf-8")
    with pytest.raises(InputError, match=message):
        read_dictionary(name, COLUMNS)
