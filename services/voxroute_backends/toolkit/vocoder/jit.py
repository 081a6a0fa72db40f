"""Just enough of a language to write kernels in, which LLVM compiles for the CPU at hand."""

import ctypes
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from typing import Any

from llvmlite import binding as llvm
from llvmlite import ir

from voxroute_core.base.errors import StartupError

INTEGER, FLOAT, POINTER = ir.IntType(64), ir.FloatType(), ir.PointerType()
_SHORT, _WORD = ir.IntType(16), ir.IntType(32)

llvm.initialize_native_target()
llvm.initialize_native_asmprinter()
_FEATURES = llvm.get_host_cpu_features()
_KNOWN_UNITS = {"avx512f": "avx512", "avx2": "avx2", "neon": "neon"}
VECTOR_UNIT = next((name for key, name in _KNOWN_UNITS.items() if _FEATURES.get(key)), "baseline")
LANES = 16 if VECTOR_UNIT == "avx512" else 8
"""Floats in a vector. LLVM splits it where the registers are narrower."""
MULTIPLIES_BYTES = bool(_FEATURES.get("avx512vnni" if LANES == 16 else "avxvnni"))


@dataclass(frozen=True, eq=False)
class Value:
    """An integer, a vector, or a pointer to floats. Its operators emit code."""

    builder: Any
    raw: Any

    def __add__(self, other: "Operand") -> "Value":
        if self.raw.type == POINTER:
            offset = other.raw if isinstance(other, Value) else INTEGER(other)
            return self._made(self.builder.gep(self.raw, [offset], source_etype=FLOAT))
        return self._arithmetic("add", other)

    def __sub__(self, other: "Operand") -> "Value":
        return self._arithmetic("sub", other)

    def __mul__(self, other: "Operand") -> "Value":
        return self._arithmetic("mul", other)

    def __truediv__(self, other: "Operand") -> "Value":
        return self._arithmetic("div", other)

    def __floordiv__(self, other: "Operand") -> "Value":
        return self._arithmetic("udiv", other)

    def __mod__(self, other: "Operand") -> "Value":
        return self._arithmetic("urem", other)

    def __lt__(self, other: "Operand") -> "Value":
        is_integer = self.raw.type == INTEGER
        compare = self.builder.icmp_signed if is_integer else self.builder.fcmp_ordered
        return self._made(compare("<", self.raw, self._like_this(other)))

    def __and__(self, other: "Value") -> "Value":
        return self._made(self.builder.and_(self.raw, other.raw))

    def choose(self, if_true: "Value", if_false: "Operand") -> "Value":
        return self._made(self.builder.select(self.raw, if_true.raw, if_true._like_this(if_false)))

    def at_most(self, limit: "Operand") -> "Value":
        """As with `at_least`, a NaN stays one."""
        bound = self._made(self._like_this(limit))
        return (bound < self).choose(bound, self)

    def at_least(self, limit: "Operand") -> "Value":
        bound = self._made(self._like_this(limit))
        return (self < bound).choose(bound, self)

    def polynomial(self, coefficients: Sequence[float]) -> "Value":
        """They start with the constant."""
        total = self._made(self._like_this(coefficients[-1]))
        for coefficient in coefficients[-2::-1]:
            total = total * self + coefficient
        return total

    def __abs__(self) -> "Value":
        return self._intrinsic("fabs")

    def rounded(self) -> "Value":
        return self._intrinsic("rint")

    def root(self) -> "Value":
        return self._intrinsic("sqrt")

    def total(self) -> "Value":
        """Of the lanes, in a vector of one."""
        kind = self.raw.type
        name = f"llvm.vector.reduce.fadd.v{kind.count}f32"
        reduce = declare(self.builder, name, FLOAT, FLOAT, kind)
        total = self.builder.call(reduce, [FLOAT(-0.0), self.raw], fastmath=["reassoc"])
        return self._made(self.builder.bitcast(total, ir.VectorType(FLOAT, 1)))

    def largest(self) -> "Value":
        """Of the lanes, in a vector of one. None may be negative."""
        words = ir.VectorType(_WORD, self.raw.type.count)
        reduce = declare(self.builder, f"llvm.vector.reduce.umax.v{words.count}i32", _WORD, words)
        largest = self.builder.call(reduce, [self.builder.bitcast(self.raw, words)])
        return self._made(self.builder.bitcast(largest, ir.VectorType(FLOAT, 1)))

    def lowest_bits(self, count: int) -> "Value":
        """So many of each lane, side by side."""
        lanes = self.raw.type.count
        words = self.builder.bitcast(self.raw, ir.VectorType(_WORD, lanes))
        return self._made(self.builder.trunc(words, ir.VectorType(ir.IntType(count), lanes)))

    def plus_products_of_pairs(self, first: "Value", second: "Value") -> "Value":
        """Each lane of this holds a 32-bit integer, and each lane of the others two of 16 bits.
        LLVM knows the pattern, which is one instruction with VNNI and two with AVX2."""
        builder, lanes = self.builder, self.raw.type.count
        shorts, words = ir.VectorType(_SHORT, 2 * lanes), ir.VectorType(_WORD, lanes)
        wide = ir.VectorType(_WORD, 2 * lanes)
        factors = (builder.sext(builder.bitcast(v.raw, shorts), wide) for v in (first, second))
        products = builder.mul(*factors)
        halves = (words(list(range(start, 2 * lanes, 2))) for start in (0, 1))
        sums = builder.add(*(builder.shuffle_vector(products, products, half) for half in halves))
        total = builder.add(builder.bitcast(self.raw, words), sums)
        return self._made(builder.bitcast(total, self.raw.type))

    def plus_products_of_bytes(self, unsigned: "Value", signed: "Value") -> "Value":
        """Each lane of this holds a 32-bit integer, and each lane of the others four bytes."""
        builder, lanes = self.builder, self.raw.type.count
        words = ir.VectorType(_WORD, lanes)
        total, first, second = (builder.bitcast(v.raw, words) for v in (self, unsigned, signed))
        if MULTIPLIES_BYTES:  # LLVM knows no pattern for this.
            name = f"llvm.x86.avx512.vpdpbusd.{32 * lanes}"
            total = builder.call(declare(builder, name, *[words] * 4), [total, first, second])
        else:
            for shift in (0, 8, 16, 24):
                a, b = (builder.shl(v, words([shift] * lanes)) for v in (first, second))
                down = words([24] * lanes)
                total = builder.add(
                    total, builder.mul(builder.lshr(a, down), builder.ashr(b, down))
                )
        return self._made(builder.bitcast(total, self.raw.type))

    def from_integers(self) -> "Value":
        """As floats, the 32-bit integers that the lanes hold."""
        words = self.builder.bitcast(self.raw, ir.VectorType(_WORD, self.raw.type.count))
        return self._made(self.builder.sitofp(words, self.raw.type))

    def pointer(self) -> "Value":
        return self._made(self.builder.inttoptr(self.raw, POINTER))

    def load(self, lanes: int) -> "Value":
        return self._made(self.builder.load(self.raw, align=4, typ=ir.VectorType(FLOAT, lanes)))

    def broadcast(self, lanes: int) -> "Value":
        """The float that this points at, in every lane."""
        one, first_lane = self.load(1).raw, ir.VectorType(_WORD, lanes)(None)
        return self._made(self.builder.shuffle_vector(one, one, first_lane))

    def store(self, vector: "Value") -> None:
        self.builder.store(vector.raw, self.raw, align=4)

    def prefetch(self) -> None:
        hint = declare(self.builder, "llvm.prefetch.p0", ir.VoidType(), POINTER, *[_WORD] * 3)
        for_reading, into_level_two, as_data = _WORD(0), _WORD(2), _WORD(1)
        self.builder.call(hint, [self.raw, for_reading, into_level_two, as_data])

    def _intrinsic(self, name: str) -> "Value":
        kind = self.raw.type
        function = declare(self.builder, f"llvm.{name}.v{kind.count}f32", kind, kind)
        return self._made(self.builder.call(function, [self.raw]))

    def _arithmetic(self, name: str, other: "Operand") -> "Value":
        operands = self.raw, self._like_this(other)
        if self.raw.type == INTEGER:
            return self._made(getattr(self.builder, name)(*operands))
        # A product and a sum may become one instruction.
        return self._made(getattr(self.builder, f"f{name}")(*operands, flags=["contract"]))

    def _like_this(self, other: "Operand") -> Any:
        if isinstance(other, Value):
            return other.raw
        kind = self.raw.type
        return kind(other if kind == INTEGER else [float(other)] * kind.count)

    def _made(self, raw: Any) -> "Value":
        return Value(self.builder, raw)


Operand = Value | float


class Variable:
    """A value that changes from one turn of a loop to the next."""

    def __init__(self, initial: Value) -> None:
        self._builder = initial.builder
        with self._builder.goto_entry_block():
            self._slot = self._builder.alloca(initial.raw.type)
        self.set(initial)

    def get(self) -> Value:
        return Value(self._builder, self._builder.load(self._slot))

    def set(self, value: Value) -> None:
        self._builder.store(value.raw, self._slot)


class Function:
    """A function under construction. It takes addresses and integers, and returns nothing."""

    def __init__(self, name: str, arity: int) -> None:
        self._function = ir.Function(
            ir.Module(name), ir.FunctionType(ir.VoidType(), [INTEGER] * arity), name
        )
        self.builder = ir.IRBuilder(self._function.append_basic_block())
        self.arguments = [Value(self.builder, argument) for argument in self._function.args]

    def integer(self, value: int) -> Value:
        return Value(self.builder, INTEGER(value))

    def zeros(self, lanes: int) -> Value:
        return Value(self.builder, ir.VectorType(FLOAT, lanes)(None))

    def integer_at(self, address: Value) -> Value:
        return Value(self.builder, self.builder.load(address.pointer().raw, typ=INTEGER))

    def when(self, condition: Value) -> AbstractContextManager[object]:
        scope: AbstractContextManager[object] = self.builder.if_then(condition.raw)
        return scope

    @contextmanager
    def until(self, is_done: Callable[[], Value]) -> Iterator[None]:
        """`is_done` emits the test that comes before each turn."""
        test, body, after = (self.builder.append_basic_block() for _ in range(3))
        self.builder.branch(test)
        self.builder.position_at_end(test)
        self.builder.cbranch(is_done().raw, after, body)
        self.builder.position_at_end(body)
        yield
        self.builder.branch(test)
        self.builder.position_at_end(after)

    @contextmanager
    def loop(self, stop: Value, step: "Value | int" = 1) -> Iterator[Value]:
        """As `range(0, stop, step)`."""
        index = Variable(self.integer(0))
        test, body, after = (self.builder.append_basic_block() for _ in range(3))
        self.builder.branch(test)
        self.builder.position_at_end(test)
        self.builder.cbranch((index.get() < stop).raw, body, after)
        self.builder.position_at_end(body)
        yield index.get()
        index.set(index.get() + step)
        self.builder.branch(test)
        self.builder.position_at_end(after)

    def compile(self) -> "Compiled":
        self.builder.ret_void()
        try:
            llvm.check_jit_execution()
        except OSError as error:
            raise StartupError(
                f"the vocoder is compiled at start, and cannot have executable memory ({error}). "
                "Allow SELinux's execmem, or turn off systemd's MemoryDenyWriteExecute"
            ) from None
        machine = llvm.Target.from_triple(llvm.get_process_triple()).create_target_machine(
            llvm.get_host_cpu_name(), _FEATURES.flatten(), jit=True
        )
        module = llvm.parse_assembly(str(self._function.module))
        module.triple, module.data_layout = machine.triple, str(machine.target_data)
        module.verify()
        passes = llvm.create_new_module_pass_manager()
        passes.add_sroa_pass()  # Variables go into registers. The code is otherwise as written.
        passes.add_simplify_cfg_pass()
        tuning = llvm.create_pipeline_tuning_options()
        passes.run(module, llvm.create_pass_builder(machine, tuning))
        return Compiled(
            llvm.create_mcjit_compiler(module, machine), self._function.name, len(self.arguments)
        )


class Compiled:
    """Calls release the interpreter's lock."""

    def __init__(self, engine: Any, name: str, arity: int) -> None:
        engine.finalize_object()
        self._engine = engine  # It owns the code.
        self.address: int = engine.get_function_address(name)
        self.call = ctypes.CFUNCTYPE(None, *[ctypes.c_int64] * arity)(self.address)


def declare(builder: Any, name: str, result: Any, *parameters: Any) -> Any:
    """An intrinsic, or a function of the C library."""
    module = builder.module
    return module.globals.get(name) or ir.Function(
        module, ir.FunctionType(result, parameters), name
    )
