import pytest

from tests.audits.leakage.screened import Screened, days, noise

PROVEN = ("formula", "failed")


def proven(*names):
    return dict.fromkeys(names, PROVEN)


@pytest.fixture
def parts(rng):
    return noise(rng).assign(**{name: rng.lognormal(3, 0.5, 1500).round(2) for name in "abcd"})


@pytest.mark.parametrize(
    ("formula", "accused"),
    [
        ("a + b", "ab"),
        ("0.5 * a + 0.3 * b - 0.2 * c + 0.02 * d", "abcd"),
        ("a * b", "ab"),
        ("a * b + 20 * c", "abc"),
        ("a / b", "a"),
        ("log(a + b)", "ab"),
        ("a + b + c > 70", "abc"),
        ("a * b > 500", "ab"),
        ("(a + 2 * b) // 25", "ab"),
    ],
)
def test_columns_that_rebuild_the_target_are_proven(parts, formula, accused):
    found = Screened(parts.assign(y=parts.eval(formula, engine="python").round(3)), target="y")
    assert (found.accused, found.left_out) == (proven(*accused), set(accused))


def test_a_sum_is_found_through_gaps_rounding_and_a_few_corrections(parts, rng):
    parts["y"] = (parts["a"] + 2 * parts["b"] + parts["c"]).round() + 40 * (rng.random(1500) < 0.03)
    for name in "abc":
        parts[name] = parts[name].where(rng.random(1500) > 0.2)
    assert Screened(parts, target="y").accused == proven(*"abc")


def test_a_sum_that_skips_its_empty_cells_is_found(parts, rng):
    for name in "abcd":
        parts[name] = parts[name].where(rng.random(1500) > 0.7)
    found = Screened(parts.assign(y=parts[list("abcd")].sum(axis=1)), target="y")
    assert found.accused == proven(*"abcd")


def test_a_long_sum_is_found_among_many_columns(rng):
    frame = noise(rng, 1000, 200)
    assert Screened(frame.assign(y=frame.iloc[:, :25].sum(axis=1)), target="y").accused == proven(*frame.columns[:25])


@pytest.mark.parametrize("cut", [lambda y: y, lambda y: y < 9, lambda y: (y.rank(pct=True) * 9.999).astype(int)])
def test_the_size_that_an_income_is_divided_by_stays(parts, rng, cut):
    parts["size"] = rng.integers(1, 7, 1500)
    found = Screened(parts.assign(y=cut(parts["a"] / parts["size"])), target="y")
    assert (found.accused, found.left_out) == (proven("a"), {"a"})


@pytest.mark.parametrize("derived", ["y + a", "y - a", "y * a", "y / a"])
def test_the_honest_column_that_a_leak_was_computed_with_stays(parts, rng, derived):
    parts["y"] = (parts["a"] * rng.lognormal(0, 0.3, 1500)).round()
    assert Screened(parts.assign(leak=parts.eval(derived)), target="y").accused == proven("leak")


@pytest.mark.parametrize("cut", [lambda stay: stay, lambda stay: stay > 7])
@pytest.mark.parametrize("terms", [{}, {"time": "arrival"}])
def test_of_two_dates_the_later_is_accused(rng, cut, terms):
    start, stay = rng.integers(0, 900, 1500), rng.integers(1, 15, 1500)
    frame = noise(rng).assign(arrival=days(start), departure=days(start + stay), y=cut(stay))
    assert Screened(frame, target="y", **terms).accused == {"departure": ("future" if terms else "formula", "failed")}


def test_of_a_change_the_level_before_stays(parts, rng):
    parts["y"] = rng.normal(0, 3, 1500).round(2)
    assert Screened(parts.assign(after=parts["a"] + parts["y"]), target="y").accused == proven("after")


def test_a_formula_is_found_behind_a_copy_and_behind_another_formula(parts, rng):
    parts["y"] = parts["a"] + parts["b"]
    parts["c"] = parts["y"] * rng.random(1500)
    parts["d"] = parts["y"] - parts["c"]
    assert Screened(parts.assign(copy=2 * parts["y"]), target="y").left_out == {"copy", *"abcd"}


def test_a_kept_term_blocks_until_the_leaking_one_is_excluded(parts):
    parts["y"] = parts["a"] + parts["b"]
    assert Screened(parts, target="y", keep="a").blocks
    assert not Screened(parts, target="y", keep="a", exclude="b").blocks
    assert Screened(parts, target="y", exclude="b").accused == {"a": ("formula", "suspect")}


@pytest.mark.parametrize("cut", [lambda y: y, lambda y: y > 45])
def test_a_close_honest_fit_is_no_formula(parts, rng, cut):
    assert not Screened(parts.assign(y=cut(parts["a"] + parts["b"] + rng.normal(0, 1.5, 1500))), target="y").raised


def test_classes_that_lie_far_apart_were_not_cut_by_a_threshold(rng):
    kind = rng.random(1500) < 0.5
    assert not Screened((noise(rng, 1500, 12) + 2.3 * kind[:, None]).assign(churn=kind)).raised
