import json
import lzma
import random
from functools import cache
from itertools import combinations, islice
from pathlib import Path

import pytest

from gpucourse.classroom.assignment import load_assignment
from gpucourse.classroom.copies.search import Work, search
from gpucourse.classroom.copies.traits import COMMENTS, SHAPE, last_byte, traits_of
from gpucourse.classroom.creation import assign
from gpucourse.classroom.downloads import Student
from gpucourse.classroom.excerpts import Passage, comments, excerpt
from gpucourse.classroom.marking import Assessment
from gpucourse.curriculum import exercise
from gpucourse.grading import Submission
from tests.classroom import kit
from tests.classroom.disguises import RESTRUCTURINGS, REWRITES, renamed

HEAD = """@gpu.kernel(workgroup_size=256)
def sum_block(t: gpu.Thread, values: gpu.Buffer[ti.u32], partials: gpu.Buffer[ti.u32], n: ti.i32):
"""
ORIGINAL = f"""WAYS = 4

@gpu.func
def padded(values, at, n):
    return values[at] if at < n else ti.u32(0)

@gpu.func
def quarter(count):
    return count // WAYS

{HEAD}    pile = gpu.shared(ti.u32, 256)
    me = t.local_invocation_index
    pile[255 - me] = padded(values, t.workgroup_id.x * 256 + me, n)
    left = 256
    for _ in range(4):
        gpu.barrier()
        left = quarter(left)
        if me < left:
            for way in range(1, WAYS):
                pile[me] += pile[me + way * left]
    if me < 1:
        partials[t.workgroup_id.x] = pile[me]
"""
DISGUISED = f"""@gpu.func
def shrink(k): return k // 4  # <script>All my own.</script>

@gpu.func
def fetch(size, data, index):
    "Reads safely."
    return data[index] if size > index else ti.u32(0)

{HEAD}  s = gpu.shared(ti.u32, 0x100)
  tid = t.local_invocation_index

  s[255 - tid] = fetch(
      n, values, tid + 256 * t.workgroup_id.x
  )
  active = 256
  for level in range(4):
      gpu.barrier()
      active = shrink(active)
      if active > tid:
          for j in range(1, 4):
              s[tid] = s[tid] + s[tid + (j * active)]
  if tid < 1: partials[t.workgroup_id.x] = s[tid]
"""
SOLUTION = exercise("sum_block").solution()
RENAMED_SOLUTION = SOLUTION.code.replace("scratch", "memory").replace("stride", "half")


@pytest.fixture
def found(tmp_path, grade):
    """Grades `double` and `sum_block`. Gives the pairs, and those who match a solution."""
    assign(tmp_path / "w", ["double,sum_block"])

    def run(members):
        run.rows = grade(tmp_path / "w", members)
        similar, published = (
            kit.read_csv(tmp_path / "out" / f"{name}.csv") for name in ("similar", "published")
        )
        return [(r["student"], r["other"]) for r in similar], [r["student"] for r in published]

    return run


def shapes_of(traits):
    return {each for each in traits if last_byte(each) == SHAPE}


def test_names_comments_layout_and_the_order_of_helpers_change_no_trait():
    original, disguised, turned, other = (
        set(traits_of([Passage("a.py", 1, text)], is_code=True))
        for text in (ORIGINAL, renamed(ORIGINAL) + "  # Mine.", DISGUISED, SOLUTION.code)
    )
    assert original == disguised and len(original & other) < len(original) / 3
    assert original != turned and shapes_of(original) == shapes_of(turned)


def test_a_disguised_copy_is_named_in_a_class_of_three_and_costs_no_point(found, tmp_path):
    answers = {"=ann": ORIGINAL, "bo": DISGUISED, "cy": RENAMED_SOLUTION}
    assert found({f"{name}.py": kit.RIGHT + text for name, text in answers.items()}) == (
        [("'=ann", "bo")],
        ["cy"],
    )
    assert [row["total"] for row in found.rows.values()] == ["20"] * 3
    out = tmp_path / "out"
    page = (out / "similar" / "1.html").read_text("utf-8")
    assert 'class="marked">    left = 256' in page and 'class="marked">  active = 256' in page
    assert "<script" not in page and "similar/1.html" in (out / "report.html").read_text("utf-8")
    assert "=ann" not in (out / "feedback" / "bo.html").read_text("utf-8")
    assert found({"bo.py": DISGUISED}) == ([], []) and not list((out / "similar").iterdir())


def test_stubs_short_answers_and_published_solutions_make_no_pair(found):
    answers = dict.fromkeys(["a.py", "b.py"], kit.RIGHT + SOLUTION.stub)
    answers |= {"c.py": kit.RIGHT + SOLUTION.code, "d.py": kit.RIGHT + RENAMED_SOLUTION}
    assert found(answers) == ([], ["c", "d"])


def test_what_most_of_the_class_wrote_means_nothing(found):
    assert found({f"s{number}.py": ORIGINAL for number in range(12)}) == ([], [])


def test_another_students_name_gives_away_the_copy_of_a_short_answer(found):
    signed, plain = (kit.notebook(text, kit.RIGHT) for text in ("# Jane Doe", "# Week one"))
    members = {"doejane_1_91_a.ipynb": signed, "bo_2_92_a.ipynb": signed}
    members |= {"cy_3_93_a.ipynb": plain, "di_4_94_a.ipynb": plain}
    assert found(members)[0] == [("bo", "doejane")]


@cache
def class_of(size):
    """The answers, and the disguises of those who copied, are model-written."""
    packed = Path(__file__).with_name(f"class_of_{size}.json.xz").read_bytes()
    return json.loads(lzma.decompress(packed))


@pytest.fixture(scope="module")
def sample():
    return class_of(150)


@cache
def passages_of(name, text):
    file = Submission.from_text(text)
    passages = excerpt(file, [name])
    return passages, list(traits_of(passages, is_code=True)), comments(file)


def pairs_in(answers, folder):
    names = list(answers)
    assign(folder, answers[names[0]])
    class_work = []
    for own in answers.values():
        read = {name: passages_of(name, text) for name, text in own.items()}
        said = [comment for each in read.values() for comment in each[2]]
        passages = {name: each[0] for name, each in read.items()} | {COMMENTS: said}
        traits = {name: each[1] for name, each in read.items()}
        traits[COMMENTS] = list(traits_of(said, is_code=False))
        class_work.append(Work.of(Student("plain", ""), Assessment({}, passages, traits)))
    found = search(load_assignment(folder), class_work).pairs
    return {frozenset((names[pair.student], names[pair.other])) for pair in found}


def test_in_a_class_of_150_nine_copies_in_ten_are_found_and_at_most_one_honest_pair(
    sample, tmp_path
):
    pairs = pairs_in(sample["answers"], tmp_path)
    copies = set(map(frozenset, sample["copied_from"].items()))
    assert len(sample["answers"]) == 150
    assert len(pairs & copies) >= 0.9 * len(copies) and len(pairs - copies) <= 1


@pytest.mark.parametrize(("size", "least"), [(40, 6), ("150_alike", 0)])
def test_where_copies_were_rewritten_thoroughly_no_honest_pair_is_named(size, least, tmp_path):
    sample = class_of(size)
    pairs = pairs_in(sample["answers"], tmp_path)
    assert len(pairs) >= least and pairs <= set(map(frozenset, sample["copied_from"].items()))


@pytest.mark.parametrize("size", [150, "150_alike", "150_unseen"])
@pytest.mark.parametrize(("fewest", "respellings", "least"), [(6, 0, 19), (3, 0, 17), (6, 3, 14)])
def test_copies_made_by_rule_are_found(size, fewest, respellings, least, tmp_path):
    rng, sample = random.Random(0), class_of(size)
    answers = {n: own for n, own in sample["answers"].items() if n not in sample["copied_from"]}
    drawn = rng.sample(list(answers), 40)
    copies = dict(zip(drawn[:20], drawn[20:], strict=True))
    for copier, source in copies.items():
        taken = dict(rng.sample(list(answers[source].items()), rng.randint(fewest, 6)))
        for disguise in [*rng.sample(REWRITES, respellings), renamed]:
            taken = {name: disguise(text) for name, text in taken.items()}
        answers[copier] = answers[copier] | taken
    pairs, made = pairs_in(answers, tmp_path), set(map(frozenset, copies.items()))
    assert len(pairs & made) >= least and len(pairs - made) <= 1


def test_a_file_that_went_round_ties_all_who_took_it(sample, tmp_path):
    answers = dict(sample["answers"])
    ring = ["a10", "a11", "b10", "b11", "c10"]
    answers |= dict.fromkeys(ring, answers["a10"])
    assert set(map(frozenset, combinations(ring, 2))) <= pairs_in(answers, tmp_path)


def test_a_file_that_a_third_of_a_small_class_took_is_not_taken_for_chance(sample, tmp_path):
    answers = dict(islice(sample["answers"].items(), 10, 22))
    ring = list(answers)[:4]
    answers |= dict.fromkeys(ring, answers[ring[0]])
    assert pairs_in(answers, tmp_path) == set(map(frozenset, combinations(ring, 2)))


def test_two_who_share_an_odd_style_in_every_answer_are_not_named(sample, tmp_path):
    answers, alike = dict(sample["answers"]), ["a10", "b10"]
    for student in alike:
        for habit in RESTRUCTURINGS:
            answers[student] = {name: habit(text) for name, text in answers[student].items()}
    assert frozenset(alike) not in pairs_in(answers, tmp_path)


@pytest.mark.parametrize("rewrite", REWRITES)
def test_another_spelling_of_the_same_computation_changes_no_shape(sample, rewrite):
    def shapes(name, text):
        return shapes_of(passages_of(name, text)[1])

    answers = (each for own in sample["answers"].values() for each in own.items())
    changed = (each for each in answers if renamed(rewrite(each[1])) != renamed(each[1]))
    tried = list(islice(changed, 4))
    for name, text in tried:
        assert shapes(name, rewrite(text)) == shapes(name, text) != set()
    assert tried


def test_helpers_that_double_each_other_are_not_written_out_for_ever():
    helpers = [f"def f{k + 1}(x): return f{k}(f{k}(x + x))" for k in range(60)]
    text = "\n".join(["def f0(x): return x * x", *helpers, "def g(y): y[0] = f60(y[1])"])
    assert traits_of([Passage("a.py", 1, text)], is_code=True)
