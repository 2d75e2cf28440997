"""How kernels are compiled: on first use, for one signature, and cached on disk."""

from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any

import numba
from numba import types
from numba.core import cgutils
from numba.core.ccallback import CFunc
from numba.extending import intrinsic

from legkin_ros.kinematics.kernels.compiler import KernelCompiler, part, scalar_loops
from legkin_ros.kinematics.kernels.records import MODEL, WORK
from legkin_ros.kinematics.machine_code import digest, load_or_compile
from legkin_ros.model import forward

Kernel = Callable[..., Any]
GETTERS: list[Callable[[], Any]] = []  # one for each kernel that Python can ask for

MODELS = numba.from_dtype(MODEL)[::1]
FLAT = types.float64[::1]
_WORK = numba.from_dtype(WORK)
WORKS = _WORK[::1]
_FAMILY = types.int64(MODELS.dtype, _WORK)

# Without Numba's runtime there is no reference counting, which would cost more than the maths.
_OPTIONS: dict[str, Any] = {"_nrt": False, "error_model": "numpy", "fastmath": {"contract"}}

# For functions that only other kernels call.
kernel: Callable[[Kernel], Kernel] = partial(part, **_OPTIONS)
inline: Callable[[Kernel], Kernel] = partial(part, forceinline=True, **_OPTIONS)
_intrinsic: Callable[[Kernel], Kernel] = intrinsic


def entry(signature: Any) -> Callable[[Kernel], Callable[[], Kernel]]:
    """Makes a getter of a kernel that Python calls.

    The getter returns the machine code itself. That skips Numba's dispatch on argument types, a
    third of a call's cost, so the caller must pass exactly the types of `signature`.
    """

    def build(function: Kernel) -> Kernel:
        options = _OPTIONS | {"nogil": True, "no_cfunc_wrapper": True}
        dispatcher = numba.njit(pipeline_class=KernelCompiler, **options)(function)
        return load_or_compile(function, dispatcher, signature)

    return lambda function: _lazy(function, build)


def family(function: Kernel) -> Callable[[], Any]:
    """Makes a getter of a kernel, which `call_family` calls by its `.address`.

    So one kernel serves all families of closed forms, and a robot compiles only what it needs.
    """

    def build(function: Kernel) -> CFunc:
        signature = _FAMILY.args, _FAMILY.return_type
        callback = CFunc(function, signature, {}, dict(_OPTIONS), KernelCompiler)
        load_or_compile(function, callback)
        return callback

    return _lazy(function, build)


def _lazy(function: Kernel, build: Callable[[Kernel], Any]) -> Callable[[], Any]:
    @cache
    def get() -> Any:
        # Numba's cache watches only the function's own file. The name makes it watch them all.
        function.__qualname__ = f"{function.__name__}_{_source_digest()}"
        with scalar_loops():
            return build(function)

    GETTERS.append(get)
    return get


@cache
def _source_digest() -> str:
    return digest([*Path(__file__).parent.glob("*.py"), Path(forward.__file__)])[:12]


@_intrinsic
def call_family(_typing: Any, address: Any, model: Any, work: Any) -> Any:
    """Runs the solver at `address`. A closed form fills `work.rows` and returns their number."""

    def generate(context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        pointer = types.ExternalFunctionPointer(_FAMILY, get_pointer=int)
        function = builder.inttoptr(args[0], context.get_function_pointer_type(pointer))
        return builder.call(function, args[1:])

    return types.int64(types.int64, model, work), generate


@_intrinsic
def new_work(_typing: Any) -> Any:
    """Scratch space on the caller's stack, so that threads share nothing. It is not zeroed."""

    def generate(context: Any, builder: Any, _signature: Any, _args: Any) -> Any:
        with builder.goto_entry_block():
            space = builder.alloca(cgutils.int8_t, WORK.itemsize)
        space.align = 16
        return builder.bitcast(space, context.get_value_type(_WORK))

    return _WORK(), generate


@_intrinsic
def beside(_typing: Any, record: Any, places: Any) -> Any:
    """The record that lies so many `places` after `record` in the same array."""

    def generate(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        return builder.gep(args[0], [args[1]])

    return record(record, types.int64), generate
