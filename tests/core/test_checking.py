from pathlib import Path

import pytest

import imgfw
import toy_plugin
from imgfw import InputError


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("toy.scale", "toy.scal", 'p.yaml:7: no step "toy.scal". Did you mean "toy.scale"?'),
        ("factor", "Factr", 'p.yaml:12: step "second": unknown parameter "Factr". Did you mean "factor"?'),
        ("factor: 5", "factor: -1", 'p.yaml:12: step "second": "factor" is -1: Input should be greater than 0.'),
        ("{number: first}", "{numbr: first}", 'p.yaml:13: step "second" has no input "numbr". Did you mean "number"?'),
        ("read.number", "read.numer", 'p.yaml:8: step "read" has no output "numer". Did you mean "number"?'),
        ("{number: first}", "{number: frist}", 'p.yaml:13: no step "frist" in this pipeline. Did you mean "first"?'),
        ("    from: {number: first}\n", "", 'p.yaml:9: step "second" needs Number for "number", under "from".'),
        ("read.number", "read", 'p.yaml:8: step "read" has several outputs. Choose from: read.number, read.truth.'),
        ("read.number", "second", "p.yaml:8: these steps wait for each other: first -> second -> first."),
        ("steps:", "Steps:", 'p.yaml:2: unknown key "Steps". Did you mean "steps"?'),
        ("    with:\n", "\twith:\n", "p.yaml:11: not valid YAML: it has a tab; indent with spaces."),
        (
            "read.number",
            "read.word",
            'p.yaml:8: step "first" needs Number for "number", but "read.word" is Word.\n'
            "Steps that turn Word into Number: toy.measure",
        ),
    ],
)
def test_a_fault_is_told_with_its_line_and_remedy(run_toy, old, new, message):
    with pytest.raises(InputError) as caught:
        run_toy({old: new})
    assert str(caught.value) == message


@pytest.mark.parametrize(
    ("old", "new", "pattern"),
    [
        ("number.txt", "absent.txt", r"p.yaml:1: .*absent.txt: no such file"),
        ("number.txt", '"~\\0"', "p.yaml:1: .*no such file"),
        ("number.txt", "2067", "p.yaml:1: .*put it in quotes"),
        ("number.txt", "~nobody-here/a", "p.yaml:1: .*no such file"),
        ("input:", "%YAML 1.5\n---\ninput:", "p.yaml.*not valid YAML"),
        ("use: toy.read", "use:\xa0toy.read", "no-break spaces"),
        ("txt: second", "txt:", 'p.yaml:15: "result.txt" has no value'),
        ("input: number.txt\n", "\n", "p.yaml:5: needs an input"),
        ("{path: $input}", "{path: $input", "p.yaml:5: not valid YAML"),
        ("  second:", "  first:", "p.yaml:9: .*duplicate key"),
        ("factor: 5", "factor: .nan", "p.yaml:12: .*finite"),
        ("factor: 5", "factor: !!python/name:os.getcwd ''", "p.yaml:12: a pipeline is plain data"),
        ("factor: 5", "factor: " + "[" * 40 + "]" * 40, "p.yaml:12: over 30 levels"),
        ("save:\n  result.txt: second\n", "", "saves nothing"),
        ("result.txt", "result.png", 'p.yaml:15: .*Number has no format ".png"'),
        ("result.txt", "../result.txt", "p.yaml:15: .*stay inside"),
        ("result.txt", "/result.txt", "stay inside"),
        ("result.txt", "C:\\result.txt", "stay inside"),
        ("result.txt", "a/NUL.txt", "stay inside"),
        ("result.txt", "' ../result.txt'", "stay inside"),
        ("result.txt", "x" * 300 + ".txt", "at most 200 bytes"),
        ("input:", "```yaml\ninput:", "p.yaml:1: .*remove the ```"),
        ("number.txt", '"C:\\Users\\me"', "p.yaml:1: .*single quotes"),
        ("factor: 5", "factor: 0,5", "p.yaml:12: .*decimal point"),
        ("result.txt", "A.txt: first\n  a.txt/b.txt", 'clashes with "A.txt"'),
        ("result.txt", "Report.html", 'clashes with "report.html"'),
        ("result.txt", "a/: first\n  a/b.txt", 'clashes with "a/"'),
        ("result.txt", "result_{n}.txt", "belongs in the name of a list"),
        ("txt: second", "txt: {from: second, with: {digit: 2}}", 'unknown option "digit". Did you mean "digits"'),
    ],
)
def test_nothing_runs_and_nothing_is_written_after_a_fault(run_toy, old, new, pattern):
    with pytest.raises(InputError, match=pattern):
        run_toy({old: new})
    assert toy_plugin.notices == []
    assert not Path("out").exists()


def test_all_faults_are_told_at_once(run_toy):
    with pytest.raises(InputError) as caught:
        run_toy({"toy.read": "toy.red", "factor: 5": "factor: many"})
    assert [line.split(": ")[0] for line in str(caught.value).splitlines()] == ["p.yaml:4", "p.yaml:12"]


@pytest.mark.parametrize(
    ("changes", "pattern"),
    [
        ({"secnd.factor": "1"}, '^--set secnd.factor: .*Did you mean "second"'),
        ({"second.factor": "0"}, "^--set second.factor: .*greater than 0"),
        ({"second": "0"}, "STEP.PARAMETER=VALUE"),
    ],
)
def test_a_fault_in_a_change_is_blamed_on_the_change(run_toy, changes, pattern):
    with pytest.raises(InputError, match=pattern):
        run_toy(set=changes)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_from_windows_runs(run_toy, registry, encoding):
    run_toy()
    Path("p.yaml").write_text("# Größe\n\n" + Path("p.yaml").read_text(), encoding, newline="\r\n")
    assert imgfw.run("p.yaml", registry=registry)["second.number"].value == 30


def tower(first, then):
    return "\n".join([f"a0: &a0 {first}", *(f"a{n}: &a{n} " + then.replace("X", f"*a{n - 1}") for n in range(1, 25))])


LARGE = {
    "aliases": (tower("[1, 1]", "[X, X, X]"), "p.yaml:10: over 50,000 values"),
    "merges": (tower("{k: 1}", "{<<: [X, X, X]}"), "over 50,000 values"),
    "keys": (tower("[1]", "{? [X, X, X] : 1}"), "over 50,000 values"),
    "text": (tower("x" * 100_000, "[X, X, X]"), "p.yaml:2: over 250,000 characters"),
    "deep aliases": (tower("[1]", "[[X]]"), "over 30 levels"),
    "itself": ("a: &a [*a]", "over 30 levels"),
    "brackets": ("[" * 200_000, "over 30 levels"),
    "dashes": ("- " * 100_000, "over 30 levels"),
    "bytes": ("#" * 250_001, "over 250,000 bytes"),
    "steps": ("steps:\n" + "".join(f"  s{n}: x\n" for n in range(501)), 'over 500 entries under "steps"'),
    "faults": ("steps:\n" + "".join(f"  s{n}: {{use: x}}\n" for n in range(40)), "The rest was not checked"),
}


@pytest.mark.parametrize("kind", LARGE)
def test_a_file_past_a_limit_is_refused(registry, kind):
    Path("p.yaml").write_text(LARGE[kind][0])
    with pytest.raises(InputError, match=LARGE[kind][1]):
        imgfw.check("p.yaml", registry=registry)


def test_aliases_and_merges_serve_within_the_limits(run_toy):
    edits = {"first:\n": "first: &scale\n", "second:\n    use: toy.scale": "second:\n    <<: *scale"}
    assert run_toy(edits)["second.number"].value == 30
