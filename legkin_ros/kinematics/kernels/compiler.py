"""Numba's compiler, without the work that no kernel needs. That is a third of a first compile."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numba
from numba._dynfunc import make_function
from numba.core import config
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.compiler_lock import global_compiler_lock
from numba.core.types import unliteral

# These serve `with`, `raise`, closures, whole-array expressions, and branches on a type.
_IDLE_PASSES = {
    "DeadBranchPrune",
    "DumpParforDiagnostics",
    "FindLiterallyCalls",
    "InlineClosureLikes",
    "InlineInlinables",
    "LiteralPropagationSubPipelinePass",
    "LiteralUnroll",
    "MakeFunctionToJitFunction",
    "NopythonRewrites",
    "RewriteDynamicRaises",
    "RewriteSemanticConstants",
    "WithLifting",
}


class KernelCompiler(Compiler):
    """A `pipeline_class` for functions that are only arithmetic, branches, loops and calls."""

    def define_pipelines(self) -> list[Any]:
        """Numba's own passes, but for the idle ones."""
        (pipeline,) = super().define_pipelines()
        pipeline.passes = [step for step in pipeline.passes if step[0].__name__ not in _IDLE_PASSES]
        pipeline.finalize()
        return [pipeline]


@contextmanager
def scalar_loops() -> Iterator[None]:
    """Within this, no loop is vectorised. One over a chain's joints is too short to gain by it."""
    with global_compiler_lock:
        usual, config.LOOP_VECTORIZE = config.LOOP_VECTORIZE, False
        try:
            yield
        finally:
            config.LOOP_VECTORIZE = usual


def part(function: Callable[..., Any], **options: Any) -> Any:
    """`function` as one that kernels can call and Python cannot. `options` are `numba.njit`'s."""
    options |= {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    dispatcher = numba.njit(pipeline_class=_PartCompiler, **options)(function)
    template = dispatcher.get_call_template
    # Numba would compile it once more for each constant that it is called with.
    dispatcher.get_call_template = lambda args, kws: template(tuple(map(unliteral, args)), kws)
    return dispatcher


class _PartCompiler(KernelCompiler):
    """Stops at LLVM's code, which each caller links in.

    Numba would optimise every function together with all that it calls, and make machine code for
    it. Only the outermost kernel's code ever runs, so here that is done once, for that kernel.
    """

    def compile_extra(self, func: Callable[..., Any]) -> Any:
        context = self.state.targetctx
        self.state.library = library = _PartLibrary(context.codegen(), func.__qualname__)
        self.state.flags.no_compile = True
        result = super().compile_extra(func)
        # Callers look a function up by its entry point. As for any without a wrapper, it is at 0.
        module = result.fndesc.lookup_module()
        entry_point = make_function(module, func.__name__, "", 0, result.environment, (library,))
        context.insert_user_function(entry_point, result.fndesc, [library])
        return result._replace(entry_point=entry_point)


class _PartLibrary(JITCodeLibrary):
    def _optimize_functions(self, ll_module: Any) -> None:
        ll_module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True
