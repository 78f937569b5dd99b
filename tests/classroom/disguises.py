"""What a copier might do to an answer, done by rule. None changes what a kernel computes."""

import ast
import re
import textwrap

_SAME_IN_ONE_DIMENSION = {
    "global_invocation_id.x": "global_invocation_index",
    "local_invocation_id.x": "local_invocation_index",
    "workgroup_id.x": "workgroup_index",
}
_SAME_IN_ONE_DIMENSION |= {new: old for old, new in _SAME_IN_ONE_DIMENSION.items()}


def _rewritten(text, rule):
    """`rule` gives a node's replacement, or None to keep it. Comments and layout are lost."""

    class Rewriter(ast.NodeTransformer):
        def visit(self, node):
            return rule(self.generic_visit(node)) or node

    return ast.unparse(ast.fix_missing_locations(Rewriter().visit(ast.parse(text))))


def _code(template, *nodes):
    return ast.parse(template.format(*map(ast.unparse, nodes))).body


def renamed(text):
    """Variables, constants, helpers and their parameters. The helpers also change places."""
    tree = ast.parse(text)
    functions = [each for each in tree.body if isinstance(each, ast.FunctionDef)]
    helpers = [each for each in functions if "kernel" not in ast.unparse(each.decorator_list)]
    nodes = list(ast.walk(tree))
    own = {n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)}
    own |= {name for each in helpers for name in (each.name, *(a.arg for a in each.args.args))}
    own -= {a.arg for each in functions if each not in helpers for a in each.args.args}
    for node in nodes:
        for field in ("id", "arg", "name"):
            if getattr(node, field, None) in own and not isinstance(node, ast.keyword):
                setattr(node, field, f"my_{getattr(node, field)}")
    backwards = reversed(helpers)
    tree.body = [next(backwards) if each in helpers else each for each in tree.body]
    return ast.unparse(tree)


def other_ids(text):
    if "workgroup_size=(" in text:
        return text
    pattern = "|".join(map(re.escape, _SAME_IN_ONE_DIMENSION))
    return re.sub(rf"({pattern})\b", lambda found: _SAME_IN_ONE_DIMENSION[found[0]], text)


def other_arithmetic(text):
    def rule(node):
        side = {ast.BinOp: "right", ast.AugAssign: "value"}.get(type(node))
        number = side and getattr(getattr(node, side), "value", None)
        if type(number) is int and 0 < number <= 1024:
            node.op, number = {
                (ast.FloorDiv, True): (ast.RShift(), number.bit_length() - 1),
                (ast.Mod, True): (ast.BitAnd(), number - 1),
                (ast.RShift, number.bit_count() == 1): (ast.FloorDiv(), 2 ** min(number, 31)),
                (ast.LShift, number.bit_count() == 1): (ast.Mult(), 2 ** min(number, 31)),
            }.get((type(node.op), number.bit_count() == 1), (node.op, number))
            setattr(node, side, ast.Constant(number))

    return _rewritten(text, rule)


def while_loops(text):
    def rule(node):
        match node:
            case ast.For(ast.Name() as counter, ast.Call(ast.Name("range"), [stop]), body):
                if not any(isinstance(each, ast.Continue) for each in ast.walk(node)):
                    start, loop = _code("{0} = 0\nwhile {0} < ({1}): {0} += 1", counter, stop)
                    loop.body[:0] = body
                    return [start, loop]

    return _rewritten(text, rule)


def branches(text):
    def rule(node):
        match node:
            case ast.Assign([ast.Subscript() as target], ast.IfExp(test, yes, no)):
                return _code("if {1}: {0} = {2}\nelse: {0} = {3}", target, test, yes, no)

    return _rewritten(text, rule)


def early_returns(text):
    def rule(node):
        match node:
            case ast.FunctionDef(
                body=[*before, ast.If(test, body, [])], decorator_list=[ast.Call()]
            ):
                node.body = [*before, *_code("if not ({}): return", test), *body]

    return _rewritten(text, rule)


def other_casts(text):
    def rule(node):
        match node:
            case ast.Call(ast.Attribute(ast.Name("ti"), "u32" | "i32" | "f32") as kind, [value]):
                return _code("ti.cast({}, {})", value, kind)[0].value
            case ast.Call(ast.Name("int"), [value]):
                return _code("ti.i32({})", value)[0].value

    return _rewritten(text, rule)


def idle_lines(text):
    def rule(node):
        match node:
            case ast.FunctionDef(decorator_list=[ast.Call()], args=ast.arguments(args=[t, *_])):
                lines = "spare = {0}.num_workgroups.x * 3 + 7\nif spare < 0: spare = spare - 5"
                node.body[1:1] = _code(lines, ast.Name(t.arg))

    return _rewritten(text, rule)


def further_helper(text):
    """The first sum of two names moves into a function."""
    moved = []

    def rule(node):
        match node:
            case ast.Subscript(_, ast.BinOp(ast.Name() as left, sign, ast.Name() as right)):
                if not moved:
                    moved.append(ast.unparse(ast.BinOp(ast.Name("a"), sign, ast.Name("b"))))
                    node.slice = _code("place_of({}, {})", left, right)[0].value

    text = _rewritten(text, rule)
    helper = "".join(f"@gpu.func\ndef place_of(a, b):\n    return {each}\n" for each in moved)
    return re.sub(r"(?m)^(?=@gpu)", helper, text, count=1)


def other_bounds(text):
    def rule(node):
        match node:
            case ast.If(ast.Compare(left, [ast.Lt()], [ast.Name("n") as right])):
                node.test = _code("{} <= {} - 1", left, right)[0].value

    return _rewritten(text, rule)


def computed_ids(text):
    if not (size := re.search(r"workgroup_size=(\w+)", text)):
        return text
    own = rf"(\1.workgroup_id.x * {size[1]} + \1.local_invocation_index)"
    return re.sub(r"\b(\w+)\.global_invocation_(id\.x|index)\b", own, text)


def nested_conditions(text):
    def rule(node):
        match node:
            case ast.If(ast.BoolOp(ast.And(), [first, second]), body, []):
                return ast.If(first, [ast.If(second, body, [])], [])

    return _rewritten(text, rule)


def declared_first(text):
    def rule(node):
        match node:
            case ast.Assign([ast.Name() as target], ast.Attribute(ast.Name("t") | ast.Attribute())):
                if node.col_offset:
                    return [*_code("{} = 0", target), node]

    return _rewritten(text, rule)


def named_numbers(text):
    named = {}

    def rule(node):
        match node:
            case ast.Constant(int(number)) if 8 <= number <= 1024 and number % 2 == 0:
                named[f"SIZE_{number}"] = f"{number // 2} * 2"
                return ast.Name(f"SIZE_{number}")

    text = _rewritten(text, rule)
    return "".join(f"{name} = {value}\n" for name, value in named.items()) + text


REWRITES = [
    other_ids, other_arithmetic, while_loops, branches, early_returns, other_casts, idle_lines,
    further_helper, other_bounds, computed_ids, nested_conditions, declared_first, named_numbers,
]  # fmt: skip


def _names(node, context=ast.expr_context):
    return {n.id for n in ast.walk(node) if isinstance(n, ast.Name) and isinstance(n.ctx, context)}


def default_first(text):
    def rule(node):
        match node:
            case ast.Assign([target], ast.IfExp(test, yes, ast.Constant() as no)):
                return _code("{0} = {3}\nif {1}: {0} = {2}", target, test, yes, no)
            case ast.If(test, [ast.Assign([ast.Name() as target], yes)], []):
                return _code("{0} = {2} if {1} else {0}", target, test, yes)

    return _rewritten(text, rule)


def statement_helper(text):
    """The first `if` that only stores moves into a function."""
    functions = [each for each in ast.parse(text).body if isinstance(each, ast.FunctionDef)]
    own = {n for f in functions for n in (*_names(f, ast.Store), *(a.arg for a in f.args.args))}
    moved = []

    def rule(node):
        if isinstance(node, ast.If) and not moved and not _names(node, ast.Store):
            if not re.search("return|break|continue", body := ast.unparse(node)):
                call = f"one_step({', '.join(sorted(_names(node) & own))})"
                moved.append(f"@gpu.func\ndef {call}:\n{textwrap.indent(body, '    ')}\n")
                return ast.parse(call).body

    text = _rewritten(text, rule)
    return re.sub(r"(?m)^(?=@gpu)", "".join(moved), text, count=1)


def reordered(text):
    def changed(statement):
        return _names(getattr(statement, "target", None) or statement.targets[0])

    def rule(node):
        if isinstance(node, ast.FunctionDef | ast.For | ast.While | ast.If):
            for k in range(0, len(node.body) - 1, 2):
                a, b = pair = node.body[k : k + 2]
                if all(isinstance(each, ast.Assign | ast.AugAssign) for each in pair):
                    written = [changed(x) - _in_indices(x) for x in pair]
                    if not (written[0] & _names(b) or written[1] & _names(a)):
                        node.body[k : k + 2] = b, a

    return _rewritten(text, rule)


def _in_indices(node):
    stores = (
        n for n in ast.walk(node) if isinstance(n, ast.Subscript) and type(n.ctx) is ast.Store
    )
    return {name for each in stores for name in _names(each.slice)}


def regrouped(text):
    def rule(node):
        match node:
            case ast.BinOp(ast.BinOp(a, ast.Add(), b), ast.Add() | ast.Sub() as symbol, c):
                return ast.BinOp(ast.BinOp(a, symbol, c), ast.Add(), b)
            case ast.Compare(left, [ast.GtE()], [ast.Name() as right]):
                return _code("({}) - {} >= 0", left, right)[0].value

    return _rewritten(text, rule)


def without_max(text):
    def rule(node):
        match node:
            case ast.Assign([ast.Name() as best], ast.Call(ast.Name("max"), [ast.Name(same), new])):
                if best.id == same:
                    return _code("rival = {1}\nif rival > {0}: {0} = rival", best, new)

    return _rewritten(text, rule)


def stepping_loops(text):
    def rule(node):
        match node:
            case ast.For(ast.Name() as counter, ast.Call(ast.Name("range"), [start, stop, *step])):
                step = step[0] if step else ast.Constant(1)
                if "continue" not in ast.unparse(node) and not isinstance(step, ast.UnaryOp):
                    lines = "{0} = {1}\nwhile {0} < ({2}): {0} += {3}"
                    first, loop = _code(lines, counter, start, stop, step)
                    loop.body[:0] = node.body
                    return [first, loop]

    return _rewritten(text, rule)


def in_two_steps(text):
    def rule(node):
        match node:
            case ast.Assign([ast.Name() as target], ast.BinOp(left, symbol, right)):
                if node.col_offset and target.id not in _names(right):
                    return [*_code("{} = {}", target, left), ast.AugAssign(target, symbol, right)]

    return _rewritten(text, rule)


# These change the code's shapes too.
RESTRUCTURINGS = [
    default_first, statement_helper, reordered, regrouped, without_max, stepping_loops, in_two_steps
]  # fmt: skip
