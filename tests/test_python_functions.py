"""Transforms that name a Python function. Those that they name here are in this module."""

import pytest

import reknit

calls = []


def note(value):
    calls.append(value)
    return f"<{value}>"


def split(text, *, at, most):
    return tuple(text.split(at, most))


def describe(view):
    return " ".join(f"{name}:{type(value).__name__}" for name, value in sorted(view.items()))


def invert(number):
    return 1 / number


def count_calls(_, *, seen):
    seen.append(1)
    return len(seen)


def leave(_):
    raise SystemExit(7)


def step(function, source, output, **more):
    call = {"module": __name__, "foo": function, "output": output} | more
    return {"transform": {"call": call | ({"input": source} if source else {})}}


def test_a_function_takes_params_and_its_results_are_spread(rows):
    steps = [step("split", "name", ["first", "last"], params={"at": " ", "most": 1})]
    rows.map_rows("first", "last", steps=steps)
    rows.load([{"id": 1, "name": "Ada King Lovelace"}, {"id": 2}])
    assert (rows.column("first"), rows.column("last")) == ({1: "Ada"}, {1: "King Lovelace"})


def test_a_function_may_take_the_whole_view(rows):
    rows.map_rows("shape", steps=[step("describe", None, "shape", strategy="all")])
    rows.write("rows.jsonl", '{"id": 1, "a": [1], "b": {"c": 1}, "d": 0.5, "e": true, "f": "x"}')
    rows.load()
    assert rows.column("shape") == {1: "a:list b:dict d:float e:bool f:str id:int"}


def test_chained_and_nested_calls_are_each_made_once_in_batches(rows):
    builtin = {"module": "builtins", "foo": "str", "input": "once", "output": "text"}
    chain = [step("note", "id", "once"), {"transform": {"call": builtin}}]
    chain += [step("note", "text", "twice"), {"vertex": "Row"}]
    rows.map_rows("twice", steps=[{"key": "children", "apply": chain}, *chain[:-1]])
    records = [{"id": n, "children": [{"id": -n}] * (n % 2)} for n in range(1, 6001)]
    ids = [n for record in records for n in (record["id"], -record["id"])[: 1 + record["id"] % 2]]
    calls.clear()
    rows.load(records)
    assert rows.column("twice") == {n: f"<<{n}>>" for n in ids}
    assert sorted(calls, key=str) == sorted([*ids, *(f"<{n}>" for n in ids)], key=str)
    # One record at a time, the two kinds of call would take turns.
    assert all(isinstance(value, int) for value in calls[:100])


@pytest.mark.parametrize("tolerates", [True, False])
def test_an_exception_fails_one_call_and_is_logged_without_values(rows, caplog, tolerates):
    steps = [step("invert", "n", "inverse")]
    rows.map_rows("inverse", steps=steps, tolerate_transform_errors=tolerates)
    report = rows.load([{"id": 1, "n": 4}, {"id": 2, "n": 0}, {"id": 3, "n": 0}])
    assert rows.column("inverse") == {1: 0.25}
    assert report.records.invalid == (0 if tolerates else 2)
    assert any("<rows>:2" in warning for warning in report.warnings) == tolerates
    assert caplog.text.count(f"{__name__}.invert raised ZeroDivisionError at {__file__}") == 1
    assert "division by zero" not in caplog.text


def test_a_result_that_is_not_read_is_logged_once(rows, caplog):
    rows.map_rows("host", steps=[step("ip_address", "id", "host", module="ipaddress")])
    rows.load([{"id": 1}, {"id": 2}])
    assert rows.column("host") == {}
    assert caplog.text.count("ipaddress.ip_address returned a IPv4Address") == 1


def test_a_call_cannot_change_the_params_of_the_next(rows):
    rows.map_rows("n", steps=[step("count_calls", "id", "n", params={"seen": []})])
    rows.load([{"id": 1}, {"id": 2}])
    assert rows.column("n") == {1: 1, 2: 1}


def test_an_exit_in_a_function_ends_the_run(rows):
    rows.map_rows("n", steps=[step("leave", "id", "n")])
    with pytest.raises(SystemExit):
        rows.load([{"id": 1}])
    rows.map_rows("n")
    assert rows.load([{"id": 2}]).vertices == (1, 0, 0)


def test_a_function_that_is_not_there_is_refused_before_reading(rows):
    for call, message in [
        (step("absent", "id", "n"), "has no function 'absent'"),
        (step("f", "id", "n", module="no_such_module"), "'no_such_module' cannot be imported"),
    ]:
        rows.map_rows("n", steps=[call])
        with pytest.raises(reknit.ManifestError, match=message):
            rows.load([{"id": 1}])
    assert not rows.target.path.exists()


def test_the_native_program_names_the_package(rows):
    rows.map_rows("n", steps=[step("note", "id", "n")])
    errors = rows.run("check", code=2).stderr
    assert f"the module '{__name__}' is not built in" in errors
    assert "Python package" in errors
