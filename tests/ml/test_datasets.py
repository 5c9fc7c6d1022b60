from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ml import datasets, splits
from ml.errors import BadInputError
from ml.sound import clips

CLEAN = "file,label,group,start_s,end_s\na.wav,power_saw,é1,1.5,3\nb.wav,background,g2,,\n"


@pytest.fixture
def load(tmp_path):
    def load(text, encoding="utf-8"):
        (tmp_path / "labels.csv").write_bytes(text.encode(encoding))
        return datasets.load([tmp_path])

    for name in ("a.wav", "b.wav"):
        (tmp_path / name).touch()
    return load


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (CLEAN.replace(",", ";").replace("1.5", "1,5").replace("\n", "\r\n"), "utf-8-sig"),
        (CLEAN.replace(",", "\t"), "utf-16"),
        ("Site labels\n\n" + CLEAN.replace("file,label", "File, Label") + ",,,,\n", "utf-8"),
        (CLEAN.replace("power_saw", "Power Saw"), "utf-8"),
        (CLEAN.replace("power_saw", "Power-saw.").replace("start_s", "Start (s)"), "utf-8"),
    ],
)
def test_a_table_as_people_save_it_reads_as_the_clean_one(load, text, encoding):
    assert load(text, encoding) == load(CLEAN)


def test_a_group_is_one_however_it_is_spelt(load):
    examples = load("file,label,group\na.wav,hand_saw,Yard\nb.wav,hand_saw,yard.\n")
    assert {(each.group, each.session) for each in examples} == {("Yard", "Yard")}


def test_a_name_saved_on_a_mac_finds_its_file(load, tmp_path):
    (tmp_path / "s\u00e4ge.wav").touch()
    assert load("file,label,group\nsa\u0308ge.wav,hand_saw,g\n")[0].path.name == "s\u00e4ge.wav"


def test_a_comma_that_may_mark_thousands_is_not_guessed(load):
    with pytest.raises(BadInputError, match="1,260 may be thousands"):
        load(CLEAN.replace("1.5", '"1,260"'))
    (timed, _) = load(CLEAN.replace(",", ";").replace("1.5", "1,260"))
    assert timed.spans[0].start_s == 1.26


def test_faults_are_listed_by_line(load):
    with pytest.raises(BadInputError) as error:
        load(CLEAN + "c.wav,drilling,g3,,\na.wav,drilling,é1,5,2\nb.wav,,g2,,\n")
    lines = str(error.value).splitlines()
    for line, cause in zip(
        lines, ["4: there is no", "5: end_s 2", "6: label is empty"], strict=True
    ):
        assert cause in line


def test_time_outside_timed_rows_is_unlabelled_and_unchecked_classes_are_unknown(load):
    rows = "a.wav,drilling,g,1,4,drilling;engine\na.wav,engine,g,3,5,\na.wav,background,g,8,9,\n"
    (example,) = load("file,label,group,start_s,end_s,checked\n" + rows)
    cuts = list(clips.cut(example, np.ones(160_000, np.float32)))
    assert [(len(c.samples) / 16000, sorted(c.labels)) for c in cuts] == [
        (2, ["drilling"]),
        (1, ["drilling", "engine"]),
        (1, ["engine"]),
        (1, []),
    ]
    assert cuts[-1].knows("engine") and not cuts[-1].knows("welding")


@given(st.lists(st.tuples(st.sampled_from("abc"), st.integers(0, 30)), max_size=60))
def test_no_session_is_on_both_sides_unless_it_is_a_classs_only_one(rows):
    examples = [
        datasets.Example(Path(), f"g{n}", f"s{n // 3}", frozenset(label), (), None)
        for label, n in rows
    ]
    lone = {min(each) for each in splits.sessions_by_class(examples).values() if len(each) == 1}
    rest, held = splits.split(examples, 0, 4)
    assert not {e.group for e in rest} & {e.group for e in held}
    assert {e.session for e in rest} & {e.session for e in held} <= lone
