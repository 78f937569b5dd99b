"""What an answer is told, and what it scores."""

import json
import pickle
from dataclasses import replace

import pytest

from gpucourse.curriculum import exercise
from gpucourse.grading import NotPassed, Submission, Verdict, judge
from gpucourse.grading.validation import examples


def wrong_answer(name, label):
    (path,) = [p for p in examples(exercise(name), "wrong") if p.name == f"{name}.{label}.py"]
    return path.read_text()


def line_of(source, text):
    return next(number for number, line in enumerate(source.split("\n"), 1) if text in line)


def test_a_stub_with_only_comments_added_is_not_started(grade):
    stub = exercise("dot_block").solution().stub
    assert grade(stub.replace("stride = 64", "stride = 64  # hm"), "dot_block").status == (
        "not started"
    )
    assert grade(stub.replace("stride = 64", "stride = 32"), "dot_block").status == "failed"


def test_work_on_a_helper_alone_is_a_start(grade):
    stub = exercise("variance").solution().stub
    assert grade(stub.replace("return value", "return 2 * value"), "variance").status == "failed"


def test_a_withheld_solution_still_tells_a_stub_from_a_try(grade):
    whole = exercise("dot_block")
    handed_out = replace(whole, folder=None, stub=whole.solution().stub)
    assert grade(whole.solution().stub, handed_out).status == "not started"
    assert grade(whole.solution().code, handed_out).passed


def test_wrong_output_names_the_first_wrong_element_and_who_wrote_it(grade, double):
    verdict = grade(double("doubled[i] = 2 * values[i] + (1 if i >= 70 else 0)"))
    (problem,) = verdict.problems
    assert (verdict.score, problem.line, problem.case) == (0, 4, "128 elements in values")
    assert problem.message.startswith("doubled[70] is ")
    assert "invocation 6 of workgroup 1 wrote it" in problem.message
    assert "58 of the 128 elements are wrong" in problem.message
    picture = problem.picture
    assert picture.columns == ("68", "69", "70", "71", "72", "73")
    assert picture.wrong == ((False, False, True, True, True, True),)
    assert int(picture.actual[0][2]) == int(picture.expected[0][2]) + 1


@pytest.mark.parametrize(
    "body",
    [
        "doubled[i] = 2",
        "doubled[i] = 2 * values[t.local_invocation_index]",
        "doubled[i] = ti.cast(2.0 * ti.cast(values[i], ti.f32), ti.i32)",
        "doubled[i] += 2 * values[i]",
    ],
)
def test_an_answer_that_would_pass_one_small_friendly_input_fails(grade, double, body):
    assert grade(double(body)).aspects["right"] is False


def test_a_race_fails_on_its_line_though_the_numbers_are_right(grade):
    source = wrong_answer("sum_block", "adds_in_place")
    verdict = grade(source, "sum_block")
    assert verdict.aspects == {"right": True, "safe": False, "efficient": True}
    assert (verdict.status, verdict.score) == ("failed", 7)
    assert (verdict.problems[0].kind, verdict.problems[0].line) == ("race", line_of(source, "+="))


def test_a_budget_gives_its_count_and_the_line_that_spent_it(grade):
    source = wrong_answer("sum_block", "one_atomic")
    (problem,) = grade(source, "sum_block").problems
    assert "255 atomics on any one address; the limit is 16" in problem.message
    assert problem.line == line_of(source, "atomic_add")


def test_padding_may_be_neither_read_nor_written(grade):
    right = exercise("reverse").solution().code
    reads = grade(wrong_answer("reverse", "ignores_n"), "reverse")
    assert "What follows is padding" in reads.feedback
    writes = right + "    elif i < backwards.shape[0]:\n        backwards[i] = 0\n"
    verdict = grade(writes, "reverse")
    assert verdict.aspects["right"] and "lies past the data, but was written" in verdict.feedback


def test_a_kernel_that_needs_one_subgroup_size_is_told_so(grade):
    verdict = grade(wrong_answer("sum_block", "assumes_32"), "sum_block")
    assert verdict.problems[0].kind == "not-portable" and "subgroups of 8" in verdict.feedback


def test_a_barred_built_in_fails_on_its_line(grade):
    code = exercise("own_index").solution().code.replace("= i\n", "= t.global_invocation_index\n")
    (problem,) = grade(code, "own_index").problems
    assert (problem.kind, problem.line) == ("barred", line_of(code, "global_invocation_index"))


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        ("=64", "=32", "The workgroup size is 32, but this exercise needs it to be 64"),
        ("doubled: gpu.Buffer[ti.i32]", "doubled: gpu.Buffer[ti.i64]", "not Buffer[i32]"),
        ("):", ", n: ti.i32):", "the parameters number 3, not 2"),
        ("values: gpu.Buffer[ti.i32], doubled", "doubled: gpu.Buffer[ti.i32], values", "order"),
        ("@gpu.kernel(workgroup_size=64)", "@ti.kernel", "is not a kernel"),
        ("(workgroup_size=64)", "", "@gpu.kernel(workgroup_size=64)"),
    ],
)
def test_a_kernel_that_cannot_be_dispatched_is_told_why(grade, double, old, new, reason):
    verdict = grade(double().replace(old, new))
    assert verdict.status == "failed" and reason in verdict.feedback


def test_seeds_are_fresh_and_replay_a_verdict(double):
    submission = Submission.from_text(double("doubled[i] = values[i]"))
    verdicts = [judge(exercise("double"), submission) for _ in range(3)]
    assert len({verdict.problems[0].message for verdict in verdicts}) > 1
    assert judge(exercise("double"), submission, verdicts[0].seed) == verdicts[0]


def test_a_verdict_survives_json_and_pickle(grade, double):
    verdict = grade(double("doubled[i] = values[i]"))
    assert Verdict.from_json(json.loads(json.dumps(verdict.to_json()))) == verdict
    assert pickle.loads(pickle.dumps(verdict)) == verdict


def test_a_learners_text_stays_text(grade, double, capsys):
    verdict = grade(double("print('noise'); doubled[i] = 0  # <script>\x1b[2J"))
    assert "&lt;script&gt;" in verdict._repr_html_() and "<script" not in verdict._repr_html_()
    assert "<script>" in verdict.feedback and "\x1b" not in verdict.feedback
    assert capsys.readouterr().out == ""


def test_require_raises_only_without_a_pass(grade, double):
    grade(double()).require()
    with pytest.raises(NotPassed, match="should be"):
        grade(double("doubled[i] = 0")).require()


def test_a_broken_exercise_is_a_grader_error_and_not_a_failure(grade, double):
    verdict = grade(double(), replace(exercise("double"), reference=lambda values: 1 / 0))
    assert verdict.status == "grader error" and "ZeroDivisionError" in verdict.feedback


def test_a_storage_barrier_makes_a_trade_through_the_buffer_safe(grade):
    code = exercise("mirror_block").solution().stub.replace("pass  # Your code here.", "{}")
    trade = (
        "g = t.global_invocation_id.x; theirs = values[g ^ 63]; gpu.{}(); values[g] = theirs"
    ).format
    assert grade(code.format(trade("storage_barrier")), "mirror_block").passed
    for too_weak in ("barrier", "fence"):
        assert not grade(code.format(trade(too_weak)), "mirror_block").passed


def test_storage_barriers_count_against_a_budget_of_barriers(grade):
    code = exercise("life_boards").solution().code + "    gpu.storage_barrier()\n" * 2
    assert grade(code, "life_boards").aspects == {"right": True, "safe": True, "efficient": False}


def test_a_float_atomic_is_an_atomic_to_budgets_and_bars(grade):
    dot = exercise("dot_block")
    head = dot.solution().code.partition("    products =")[0]
    code = head + (
        "    total, g = gpu.shared(ti.f32, 1), t.global_invocation_id.x\n"
        "    if g % 128 == 0: total[0] = 0.0\n"
        "    gpu.barrier()\n"
        "    if g < n: gpu.atomic_add(total[0], a[g] * b[g])\n"
        "    gpu.barrier()\n"
        "    if g % 128 == 0: partials[g // 128] = total[0]\n"
    )
    assert [problem.kind for problem in grade(code, dot).problems] == ["over-budget"]
    assert grade(code, replace(dot, barred=["atomics"])).problems[0].kind == "barred"


@pytest.mark.parametrize("call", ["min(i)", "any(i > 0)", "shuffle_xor(i, 1)"])
def test_every_subgroup_operation_can_be_barred(grade, double, call):
    answer = double(f"unused = gpu.subgroup_{call}; doubled[i] = 2 * values[i]")
    barring = replace(exercise("double"), barred=["subgroup operations"])
    assert grade(answer, barring).problems[0].kind == "barred"


def test_a_fence_can_be_barred(grade, double):
    answer = double("gpu.fence(); doubled[i] = 2 * values[i]")
    assert grade(answer).passed
    barring = replace(exercise("double"), barred=["memory fences"])
    assert grade(answer, barring).problems[0].kind == "barred"


def test_an_assertion_that_fails_is_not_safe_and_one_that_holds_is_harmless(grade, double):
    asserting = "assert {}, 'my note'; doubled[i] = 2 * values[i]".format
    assert grade(double(asserting("i >= 0"))).passed
    (problem,) = grade(double(asserting("i > 0"))).problems
    assert (problem.aspect, problem.kind) == ("safe", "assertion") and "my note" in problem.message


def test_trusting_a_plain_barrier_to_order_atomics_on_a_buffer_is_not_safe(grade, double):
    relay = (
        "gpu.atomic_store(doubled[i ^ 1], values[i ^ 1]); gpu.{}(); "
        "gpu.atomic_store(doubled[i], 2 * gpu.atomic_load(doubled[i]))"
    ).format
    assert grade(double(relay("storage_barrier"))).passed
    assert grade(double(relay("barrier"))).aspects["safe"] is False


def test_a_failure_is_never_headed_by_the_word_right_alone(grade, double):
    wrong = grade(double("doubled[i] = values[i]"))
    assert "not right, safety not judged, efficiency not judged" in wrong.feedback
    assert "✗</b> not right" in wrong._repr_html_() and "✗ wrong" not in wrong._repr_html_()
    spills = "    elif i < backwards.shape[0]:\n        backwards[i] = 0\n"
    unsafe = grade(exercise("reverse").solution().code + spills, "reverse")
    assert "output matched, but may not on a GPU, not safe" in unsafe.feedback
    assert "spare elements at the end of the buffers values and backwards" in unsafe.feedback
