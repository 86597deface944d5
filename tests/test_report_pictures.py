"""Each picture holds what the code really does, which these tests work out again in plain Python."""

from dataclasses import replace
from itertools import combinations
from random import Random
from xml.etree import ElementTree

import pytest
from reports import ONE_JOB, ROOT, audited, awkward, catalogued, false_rule, refinement

import scevsmt
from scevsmt.report.pictures import measure
from scevsmt.report.pictures.charts import draw
from scevsmt.report.pictures.layout import lay_out
from scevsmt.report.pictures.palette import number
from scevsmt.report.pictures.sweeps import Outcome


def measures(report):
    return {each.kind: each for each in measure(next(each for each in report.results if each.counterexample))}


def of_rule(text):
    return measures(scevsmt.check_text(f"rule r\n{text}", options=ONE_JOB))


def test_the_counts_of_stride_127():
    sweep = measures(catalogued("stride-127"))["count"]
    assert sweep.axis.values == list(range(256))
    for n, sample in enumerate(sweep.samples[:255]):
        assert (sample.claimed, sample.real) == ((126 + n) % 256 // 127, -(-n // 127))
        assert (sample.outcome is Outcome.FAILS) == (n >= 130)
    assert sweep.samples[255].outcome is Outcome.EXCLUDED


def test_the_path_and_the_wrap_of_stride_127():
    found = measures(catalogued("stride-127"))
    assert found["flow"].edges == {("%entry", "%loop"): 1, ("%loop", "%loop"): 2, ("%loop", "%exit"): 1}
    run = found["recurrence"]
    assert (run.values[:4], run.exact[3], run.wraps_at, run.last) == ([0, 127, 254, 125], 381, 3, 2)


def test_a_map_is_drawn_wider_than_the_narrowest_witness():
    found = of_rule("forall %a, %b : iN\nassume %b != 5\nclaim (%a + %b) >=u %a")["inputs"]
    assert (found.x.name, found.x.values, found.y.values) == ("%a", list(range(64)), list(range(64)))
    for b, row in enumerate(found.rows):
        assert row == [
            Outcome.EXCLUDED if b == 5 else Outcome.FAILS if a + b > 63 else Outcome.HOLDS for a in range(64)
        ]


def test_a_sampled_map_has_the_witness():
    found = of_rule("forall %a, %b : i64\nclaim %a != 123456789 or %b != 77")["inputs"]
    failing = [
        (a, b)
        for b, row in zip(found.y.values, found.rows)
        for a, each in zip(found.x.values, row)
        if each is Outcome.FAILS
    ]
    assert failing == [(123456789, 77)]


def test_a_wrap_after_a_billion_iterations():
    run = of_rule("forall %n : i32\nloop %L\n  exit %done when {0,+,3}<%L> == %n\nclaim {0,+,3}<nuw><%L>")[
        "recurrence"
    ]
    assert (run.wraps_at, run.flag) == (-(-(2**32) // 3), "nuw")
    assert run.values == [3 * k % 2**32 for k in run.iterations]


def test_a_recurrence_that_does_not_wrap_is_not_shown_to():
    assert "recurrence" not in measures(catalogued("ult-count-old-rounding"))


def test_an_endless_loop_has_no_real_count():
    samples = measures(catalogued("even-stride-may-not-end"))["count"].samples
    assert [(each.real, each.is_endless) for each in samples[:4]] == [
        (0, False),
        (None, True),
        (1, False),
        (None, True),
    ]


def test_an_audit_draws_only_the_cause_and_a_refinement_its_path():
    assert [each.kind for each in scevsmt.draw_pictures(audited())] == ["count", "recurrence", "flow"]
    assert measures(refinement())["flow"].edges["%body", "%loop"] == 2


@pytest.mark.parametrize("seed", range(20))
def test_blocks_never_overlap_and_edges_join_them(seed):
    random = Random(seed)
    sizes = {str(i): (random.uniform(20, 200), random.uniform(20, 80)) for i in range(12)}
    edges = [(str(random.randrange(i)), str(i)) for i in range(1, 12)]
    edges = list(dict.fromkeys(edges + [tuple(random.choices(list(sizes), k=2)) for _ in range(8)]))
    nodes, routes = lay_out(sizes, edges)
    for a, b in combinations(nodes.values(), 2):
        assert abs(a.x - b.x) > (a.width + b.width) / 2 or a.y + a.height < b.y or b.y + b.height < a.y
    assert set(routes) == {edge for edge in edges if edge[0] != edge[1]}
    for edge, route in routes.items():
        for node, (x, y) in zip(map(nodes.get, edge), (route[0], route[-1])):
            assert abs(x - node.x) < node.width / 2 and y in (node.y, node.y + node.height)


def test_long_numbers():
    values = [999_999, 2**32 - 1, -(2**63), 3 * 2**40]
    assert list(map(number, values)) == [
        "999999",
        "2\u00b3\u00b2-1",
        "-2\u2076\u00b3",
        "3.3\u00d710\u00b9\u00b2",
    ]


def test_files_stay_in_their_folder_and_apart(tmp_path):
    report = replace(awkward(), results=awkward().results[:3] * 2)
    pictures = scevsmt.save_pictures(report, tmp_path / "a/b")
    assert {path for path in tmp_path.rglob("*") if path.is_file()} == {each.path for each in pictures}
    assert len(list((tmp_path / "a/b").iterdir())) == 6
    assert all(ElementTree.parse(each.path).getroot().tag.endswith("svg") for each in pictures)


def test_a_folder_that_cannot_be_written_loses_no_result(cli, tmp_path):
    (tmp_path / "rule.scev").write_text(false_rule("sum"))
    run = cli("check", "rule.scev", "--pictures", "rule.scev/below", cwd=tmp_path)
    assert run.returncode == 2
    assert "sum: refuted" in run.stdout and "cannot write it" in run.stderr


def test_without_matplotlib_the_extra_is_named(monkeypatch):
    monkeypatch.setattr("scevsmt.report.pictures.find_spec", lambda _: None)
    with pytest.raises(scevsmt.InputError, match="`plot` extra"):
        scevsmt.draw_pictures(audited())


def test_the_manuals_picture_says_what_is_drawn_today():
    def words(svg):
        return [each.text for each in ElementTree.fromstring(svg).findall(".//{*}text")]

    drawn = scevsmt.draw_pictures(catalogued("stride-127"))[0]
    assert words((ROOT / "docs/stride-127.svg").read_bytes()) == words(drawn.data)


def test_a_count_of_billions_is_drawn_from_its_base():
    rule = "rule r\nforall %n : i32\nassume %n >u 3000000000\nloop %L\n  exit %done when {0,+,1}<%L> == %n\n"
    report = scevsmt.check_text(rule + "claim count(%L) == %n - 1")
    sweep = measures(report)["count"]
    assert sweep.samples[-1][1:3] == (sweep.axis.values[-1] - 1, sweep.axis.values[-1])
    assert b"backedges, from 3000000000" in draw(sweep, "svg")
