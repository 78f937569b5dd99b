import re

import numpy as np

from gpucourse.curriculum import exercise
from gpucourse.grading import Verdict
from gpucourse.grading.cases import cases_for
from gpucourse.grading.shown_inputs import shown_inputs


def numbers_in(text):
    return [word for row in re.findall(r"(?m)^ *\[\d+\](.*)", text) for word in row.split()]


def test_a_wrong_output_comes_with_the_inputs_that_led_to_it(grade, double):
    verdict = grade(double("doubled[i] = values[i]"))
    values = cases_for(exercise("double"), verdict.seed)[0].inputs["values"]
    (problem,) = verdict.problems
    assert list(map(int, numbers_in(problem.inputs))) == values.tolist()
    last_row = problem.inputs.splitlines()[-1]
    assert last_row in verdict.feedback and last_row in verdict._repr_html_()
    assert Verdict.from_json(verdict.to_json()) == verdict


def test_floats_look_alike_only_if_they_are_equal():
    values = np.array([1, 1, np.nextafter(np.float32(1), np.float32(2)), -1e38, 0.1], np.float32)
    assert np.array(numbers_in(shown_inputs({"v": values})), np.float32).tolist() == values.tolist()


def test_a_long_input_is_shown_around_the_wrong_element():
    shown = shown_inputs({"v": np.arange(10_000), "n": 10_000}, [0.7])
    numbers = list(map(int, numbers_in(shown)))
    assert shown.startswith(f"v, from [{numbers[0]}] to [{numbers[-1]}]")
    assert len(numbers) == 128 and numbers[0] < 7_000 < numbers[-1]
    image = shown_inputs({"image": np.arange(10_000).reshape(100, 100)}, [0.5, 0.2])
    assert image.startswith("image, rows 47 to 54, columns 17 to 24")
    assert "5020" in numbers_in(image)


def test_each_field_of_a_struct_is_listed():
    discs = np.array([((1, 2), 3), ((4, 5), 6)], [("centre", "f4", 2), ("radius", "f4")])
    for given in (discs, {name: discs[name] for name in discs.dtype.names}):
        assert shown_inputs({"discs": given}).split() == (
            "discs.centre [0] 1 2 [1] 4 5 discs.radius [0] 3 6".split()
        )


def test_masks_are_shown_in_hexadecimal(grade):
    answer = exercise("mark_circles").solution().code.replace("i % 32", "31 - i % 32")
    assert re.search(r"is 0x[0-9A-F]{8}, but should be 0x", grade(answer, "mark_circles").feedback)
    masks = {"m": np.array([[255, 1 << 31]], np.uint32)}
    assert numbers_in(shown_inputs(masks, in_hex=["m"])) == ["0x000000FF", "0x80000000"]
