"""Writes what one invocation does, from a body without jumps."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable

from gpucourse.language import layout
from gpucourse.language.source import Unsupported
from gpucourse.language.types import BOOL, F16, F32, I32
from gpucourse.lowering import scalar_tree
from gpucourse.targets.taichi import scopes, watchdog
from gpucourse.targets.taichi.expressions import ExpressionWriter, bare, literal
from gpucourse.targets.taichi.module import Module, taichi_type
from gpucourse.targets.taichi.program import Guard

_PLAIN_UPDATES = {"add": "+", "sub": "-", "and": "&", "or": "|", "xor": "^"}

_OFTEN = 8  # Reads of a uniform, as in an unrolled loop. Fewer are not worth a register.


class StatementWriter:
    def __init__(self, module: Module) -> None:
        self.module = module
        self.expressions = ExpressionWriter(module)
        self.on_cpu = module.target.name == "cpu"
        self.local_arrays_are_vectors = True
        self._turn_counters: dict[str, str] = {}

    def receive_uniforms(self, body: scalar_tree.Body) -> scalar_tree.Body:
        """Taichi's arguments cannot be assigned to, so one that the body changes is copied.

        So is one that is read often on CUDA, where Taichi fetches it again after every store.
        """
        copied = {scalar_tree.assigned(statement) for statement in scalar_tree.statements(body)}
        if self.module.target.name == "cuda":
            reads = (x for x in scalar_tree.expressions_in(body) if isinstance(x, scalar_tree.Read))
            counts = Counter(read.variable for read in reads)
            copied |= {variable for variable, count in counts.items() if count >= _OFTEN}
        copies = []
        for number, parameter in enumerate(self.module.kernel.parameters):
            for leaf, variable in enumerate(getattr(parameter, "variables", ())):
                kind = F32 if variable.type == F16 else variable.type
                name = self.module.argument("uniform", variable.name, kind, number, leaf)
                name = name if kind == variable.type else f"ti.cast({name}, ti.f16)"
                if variable in copied:
                    given = scalar_tree.Variable(variable.name, variable.type)
                    copies.append(
                        scalar_tree.Assign(
                            self.module.kernel.location, variable, scalar_tree.Read(given)
                        )
                    )
                    variable = given
                self.expressions.arguments[variable] = name
        return (*copies, *body)

    def invocation(
        self, body: scalar_tree.Body, declared: Iterable[scalar_tree.Variable] = ()
    ) -> None:
        """Writes the body, after the built-ins and variables that it needs."""
        module = self.module
        start = len(module.lines)
        self.block(body)
        if self.expressions.built_ins.relies_on_subgroups and module.target.is_spirv:
            module.lines.insert(start, module.indentation + self._subgroup_check())
        written, module.lines = module.lines[start:], module.lines[:start]
        for definition in self.expressions.built_ins.take_definitions():
            module.write(definition)
        for variable in scopes.needing_declaration(body, {*self.expressions.arguments, *declared}):
            module.write(f"{self.expressions.variable(variable)} = {literal(0, variable.type)}")
        for counter in self._turn_counters.values():
            module.write(f"{counter} = 0")
        self._turn_counters.clear()
        if self.local_arrays_are_vectors:
            for memory in module.kernel.arrays:
                if memory.space == "local":
                    self._clear(memory)
        module.lines += written

    def block(self, body: scalar_tree.Body) -> None:
        position = 0
        while position < len(body):
            self.expressions.location = body[position].location
            if self._stores_quad(body[position : position + 4]):
                position += 4
            else:
                self._statement(body[position])
                position += 1

    def watch(self, loop: scalar_tree.While, counter: str, function: str) -> None:
        """Writes the start of a turn, which ends a loop that has run away."""
        module = self.module
        limit, guard = module.argument("turn_limit"), module.guard(Guard("loop", loop.location))
        cost = watchdog.turn_cost(loop)
        module.write(f"{counter} = {function}({counter}, {cost}, {limit}, {guard})")
        with module.indented(f"if {counter} > {limit}:"):
            module.write("break")

    def _stores_quad(self, run: scalar_tree.Body) -> bool:
        """Writes four stores as one, if they fill a quad in order and load nothing."""
        expressions, stores = self.expressions, [x for x in run if isinstance(x, scalar_tree.Store)]
        if len(stores) < 4 or not all(expressions.moves_quads(x.place.memory) for x in stores):
            return False
        operands = scalar_tree.expressions(
            *(x for s in stores for x in (s.value, *s.place.indices))
        )
        quad = expressions.quad(stores[0].place)[0]
        if [expressions.quad(x.place) for x in stores] != [
            (quad, word) for word in range(4)
        ] or any(isinstance(x, scalar_tree.Load) for x in operands):
            return False
        words = (
            f"ti.bit_cast({taichi_type(x.place.type)}({self._text(x.value)}), ti.u32)"
            for x in stores
        )
        self.module.write(f"{quad} = ti.Vector([{', '.join(words)}])")
        return True

    def _text(self, expression: scalar_tree.Expression) -> str:
        return bare(self.expressions.text(expression))

    def _set(self, variable: scalar_tree.Variable, value: str) -> None:
        self.module.write(f"{self.expressions.variable(variable)} = {value}")

    def _statement(self, statement: scalar_tree.Statement) -> None:
        module, expressions = self.module, self.expressions
        match statement:
            case scalar_tree.Assign(_, variable, value):
                self._set(variable, self._text(value))
            case scalar_tree.Store(_, place, value):
                # Always `x = x + v`: Taichi would make `x += v` atomic.
                module.write(f"{expressions.place(place)} = {self._as_held(place, value)}")
            case scalar_tree.Clear(_, memory):
                self._clear(memory)
            case scalar_tree.CheckIndex(location, name, index, extent) if expressions.checked:
                guard = module.guard(Guard("index", location, name))
                at, limit = bare(expressions.index(index)), self._text(extent)
                module.write(f"inside({at}, {limit}, {guard})")
            case scalar_tree.Atomic():
                self._atomic(statement)
            case scalar_tree.SubgroupOperation():
                self._set(statement.result, self._subgroup(statement))
            case scalar_tree.Barrier(_, "storage") | scalar_tree.Fence() if module.target.is_spirv:
                raise Unsupported(
                    "Taichi cannot order accesses to buffers there", statement.location
                )
            case scalar_tree.Barrier(_, scope) if not self.on_cpu:
                # CUDA's barrier orders buffers too.
                expressions.built_ins.relies_on_subgroups |= scope == "subgroup"
                module.write("subgroup_barrier()" if scope == "subgroup" else "barrier()")
            case scalar_tree.Fence() if self.on_cpu:
                # Taichi's atomics on the CPU are sequentially consistent, so any one is a fence.
                module.write(f"ti.atomic_add({module.argument('fence')}[0], 1)")
            case scalar_tree.Fence():
                module.write("ti.simt.grid.memfence()")
            case scalar_tree.Assert(location, condition, text):
                site, faults = module.guard(Guard("assertion", location, text)).split(", ")
                with module.indented(f"if not {expressions.text(condition)}:"):
                    module.write(f"report({site}, 0, 0, {faults})")
            case scalar_tree.Print(location):
                raise Unsupported("print works in the simulator only", location)
            case scalar_tree.If():
                self._if(statement)
            case scalar_tree.While():
                self._while(statement)
            case scalar_tree.Break():
                module.write("break")

    def _if(self, statement: scalar_tree.If) -> None:
        condition, then, otherwise = statement.condition, statement.then, statement.otherwise
        if otherwise and not then:
            condition, then, otherwise = (
                scalar_tree.Operation("not", (condition,), BOOL),
                otherwise,
                (),
            )
        with self.module.indented(f"if {self._text(condition)}:"):
            self.block(then)
        if otherwise:
            with self.module.indented("else:"):
                self.block(otherwise)

    def _while(self, loop: scalar_tree.While) -> None:
        endless = isinstance(loop.condition, scalar_tree.Constant) and loop.condition.value
        with self.module.indented(f"while {'True' if endless else self._text(loop.condition)}:"):
            if self.module.watches_loops and watchdog.is_watched(loop):
                # Loops that must be left together have a count of their own, on which all agree.
                who = "one" if self.on_cpu else watchdog.must_agree(loop)
                counter = self.module.name(
                    ("turns", who), "turns" if who == "one" else f"{who}_turns"
                )
                self._turn_counters[who] = counter
                self.watch(loop, counter, "count_own_turn" if who == "one" else "count_turn")
            self.block(loop.body)

    def _clear(self, memory: scalar_tree.Memory) -> None:
        length = math.prod(memory.shape)
        for number, leaf in enumerate(layout.leaves(memory.element)):
            if self.local_arrays_are_vectors:
                name = self.expressions.array_name(memory, number)
                self.module.write(f"{name} = ti.Vector.zero({taichi_type(leaf.scalar)}, {length})")
            else:
                item = self.module.name("item", "item")
                with self.module.indented(f"for {item} in range({length}):"):
                    element = self.expressions.array_element(memory, number, item)
                    self.module.write(f"{element} = {literal(0, leaf.scalar)}")

    def _as_held(self, place: scalar_tree.Place, value: scalar_tree.Expression) -> str:
        held = self.expressions.held_as(place)
        if isinstance(value, scalar_tree.Constant) and held != place.type:
            return self.expressions.reinterpret(
                literal(value.value, value.type, True), place.type, held
            )
        return self.expressions.reinterpret(self._text(value), place.type, held)

    def _atomic(self, atomic: scalar_tree.Atomic) -> None:
        module, operator, place = self.module, atomic.operator, atomic.place
        held = self.expressions.held_as(place)
        if "exchange" in operator:
            raise Unsupported(f"Taichi has no atomic {operator}", atomic.location)
        if held != place.type and (operator in ("min", "max") or place.type.is_float):
            raise Unsupported(
                f"Taichi has no atomic {operator} of an {place.type} in a struct of mixed types",
                atomic.location,
            )
        if held.is_float and place.memory.space == "shared" and module.target.is_spirv:
            raise Unsupported("Taichi has no float atomics on workgroup memory", atomic.location)
        target = self.expressions.place(place)
        value = self._as_held(place, atomic.operands[0]) if atomic.operands else ""
        if operator == "store":
            module.write(f"{target} = {value}")
            return
        if self.on_cpu and place.memory.space == "shared":
            # One thread runs the whole workgroup, so plain accesses are atomic enough.
            old = module.name(atomic, "old")
            module.write(f"{old} = {target}")
            if operator in _PLAIN_UPDATES:
                module.write(f"{target} = {old} {_PLAIN_UPDATES[operator]} ({value})")
            elif operator != "load":
                module.write(f"{target} = ti.{operator}({old}, {value})")
        elif operator == "load" and held.is_float:  # Adding -0.0 changes nothing, not even -0.0.
            old = f"ti.atomic_add({target}, -{module.argument('zero', f'zero_{held}', held)})"
        elif operator == "load":
            # With a zero that the optimizer can see, this would become a plain, cached load.
            old = f"ti.atomic_or({target}, {module.argument('zero', f'zero_{held}', held)})"
        elif operator == "sub":
            old = f"ti.atomic_add({target}, {literal(0, held, True)} - ({value}))"
        else:
            old = f"ti.atomic_{operator}({target}, {value})"
        if atomic.result:
            self._set(atomic.result, self.expressions.reinterpret(old, held, place.type))
        elif old.startswith("ti."):
            module.write(old)

    def _subgroup(self, operation: scalar_tree.SubgroupOperation) -> str:
        operator, kind = operation.operator, operation.result.type
        value, built_in = self._text(operation.operands[0]), self.expressions.built_ins.get
        zero, name = literal(0, kind, True), taichi_type(kind)
        if self.on_cpu:  # A subgroup of one.
            if operator == "ballot":
                return f"ti.select({value}, ti.u64(1), {zero})"
            return zero if operator == "exclusive_sum" else value
        lane = built_in("subgroup_invocation_id")
        match operator:
            case "ballot" if not self.module.target.is_spirv:  # A call would be slow to compile.
                return f"ti.u64(ti.u32(ti.simt.warp.ballot(ti.i32({value}))))"
            case "ballot":
                return f"subgroup_ballot({value}, {lane})"
            case "any":
                return f"subgroup_any({value})"
            case "all":
                return f"not subgroup_any(not ({value}))"
            case "sum" | "min" | "max":
                return f"subgroup_{operator}({value}, {lane}, {built_in('subgroup_lanes')}, {name})"
            case "exclusive_sum" if kind.is_integer:
                return f"subgroup_inclusive_sum({value}, {lane}, {name}) - ({value})"
            case "inclusive_sum" | "exclusive_sum":
                return f"subgroup_{operator}({value}, {lane}, {name})"
        source = operation.operands[1]
        if operator == "shuffle_xor":
            own = scalar_tree.BuiltIn("subgroup_invocation_id")
            operator, source = "shuffle", scalar_tree.Operation("^", (own, source), I32)
        last_lane = scalar_tree.Constant(self.module.target.subgroup_size - 1, I32)
        source = scalar_tree.Operation("&", (source, last_lane), I32)
        call = f"subgroup_{operator}({value}, {self._text(source)}, {name})"
        if self.module.kernel.invocations_per_workgroup % self.module.target.subgroup_size == 0:
            return call
        return f"ti.select({self._text(source)} < {built_in('subgroup_lanes')}, {call}, {zero})"

    def _subgroup_check(self) -> str:
        module, built_in = self.module, self.expressions.built_ins.get
        guard = module.guard(Guard("subgroup", module.kernel.location))
        lane, lanes = built_in("subgroup_invocation_id"), built_in("subgroup_lanes")
        return f"check_subgroup({lane}, {lanes}, {guard})"
