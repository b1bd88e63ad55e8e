"""Compiles kernel classes to a shared library or to WebAssembly. Only the build imports this."""

import ctypes
import inspect
import os
import shlex
import subprocess
import sys
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from llvmlite import binding as llvm
from llvmlite import ir
from numba import njit, types
from numba.extending import register_jitable

from meter.native.library import get_symbol_name
from meter.native.numba_types import OPTIONS, Array, get_numba_type
from meter.native.records import IntBuffer

_ARGUMENT_TYPES = {int: types.int64, bytes: Array(types.uint8), IntBuffer: Array(types.int64)}
_C_INT = ir.IntType(32)  # how ctypes and JavaScript pass an int

_WASM_TRIPLE = "wasm32-unknown-unknown"
_WASM_FEATURES = "+simd128,+bulk-memory,+sign-ext"


def compile_object_code(methods: Iterable[Any]) -> bytes:
    """Compile bound methods, and all that they call, for any CPU of this architecture."""
    code = _link_entry_points(methods)  # first, since numba initializes the target
    target = llvm.Target.from_default_triple()
    machine = target.create_target_machine(opt=3, reloc="pic", codemodel="small")
    return _emit_object(code, machine)


def compile_webassembly(methods: Iterable[Any]) -> bytes:
    """Compile bound methods to an object file that instantiates with no linker.

    Args:
        methods: The methods to export, by `get_symbol_name`. Each returns a BigInt.

    Returns:
        A module that imports `__linear_memory`, `__stack_pointer` and `pow` from "env". Its
        constants occupy the start of the memory.
    """
    llvm.initialize_all_targets()
    llvm.initialize_all_asmprinters()
    target = llvm.Target.from_triple(_WASM_TRIPLE)
    machine = target.create_target_machine(opt=3, codemodel="small", features=_WASM_FEATURES)
    code = _link_entry_points(methods)
    code.triple, code.data_layout = _WASM_TRIPLE, str(machine.target_data)
    return _emit_object(code, machine)


def _link_entry_points(methods: Iterable[Any]) -> Any:
    """Return one module in which only the methods' entry points are external."""
    _register_functions()
    entries = {get_symbol_name(method): _compile_entry_point(method) for method in methods}
    code, *others = (entry.clone() for entry in entries.values())
    for other in others:
        code.link_in(other)
    for symbol in *code.functions, *code.global_variables:
        if not symbol.is_declaration and symbol.name not in entries:
            symbol.linkage = "internal"
    return code


@cache
def _register_functions() -> None:
    """Let kernels call the package's functions. Each is compiled only if a kernel calls it."""
    for name, module in list(sys.modules.items()):
        if name.startswith("meter.") and not name.startswith("meter.native."):
            for _, function in inspect.getmembers(module, inspect.isfunction):
                if function.__module__ == name:
                    register_jitable(**OPTIONS)(function)


def _emit_object(code: Any, machine: Any) -> bytes:
    passes = llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options(3))
    passes.getModulePassManager().run(code, passes)
    emitted: bytes = machine.emit_object(code)
    return emitted


@cache  # both targets start from the same unoptimized code
def _compile_entry_point(method: Any) -> Any:
    """Return a module that exports the method as a C function which returns an int."""
    parameters = inspect.signature(method, eval_str=True).parameters.values()
    signature = (
        get_numba_type(method.__self__),
        *(_ARGUMENT_TYPES[parameter.annotation] for parameter in parameters),
    )
    result = njit(types.int64(*signature), **OPTIONS)(method.__func__).overloads[signature]
    context, name = result.target_context, get_symbol_name(method)

    wrapper, word = ir.Module(), ir.IntType(64)
    inner = context.declare_function(wrapper, result.fndesc)
    c_types = [
        _C_INT if item == types.int64 else context.get_value_type(item) for item in signature
    ]
    entry = ir.Function(wrapper, ir.FunctionType(word, c_types), name)
    builder = ir.IRBuilder(entry.append_basic_block())
    # With narrower ints, numba would compile each callee once more.
    arguments = [builder.sext(item, word) if item.type == _C_INT else item for item in entry.args]
    _, value = context.call_conv.call_function(builder, inner, types.int64, signature, arguments)
    builder.ret(value)
    # llvmlite has no interface for string attributes. Other targets ignore this one.
    assembly = str(wrapper).replace("\n{", f' "wasm-export-name"="{name}"\n{{')
    code = llvm.parse_assembly(result.library.get_llvm_str())
    code.link_in(llvm.parse_assembly(assembly))
    return code


def write_library(methods: Iterable[Any], path: Path) -> None:
    """Compile kernel methods, and link them with `$CC` or `cc`. Other libraries are deleted.

    Args:
        methods: The bound methods to export.
        path: The shared library to write. It never exists in a partial state.

    Raises:
        OSError: The C compiler is missing, or the linked library cannot be loaded.
        subprocess.CalledProcessError: Linking failed.
    """
    c_compiler = shlex.split(os.environ.get("CC") or "cc")
    object_code = compile_object_code(methods)
    with TemporaryDirectory(prefix=".", dir=path.parent) as directory:
        object_path, linked_path = Path(directory, "kernel.o"), Path(directory, path.name)
        object_path.write_bytes(object_code)
        subprocess.run([*c_compiler, "-shared", "-o", linked_path, object_path], check=True)
        ctypes.CDLL(str(linked_path))  # fails on an undefined symbol
        for stale_path in path.parent.glob("kernel-*"):
            stale_path.unlink()
        linked_path.replace(path)


def write_webassembly(methods: Iterable[Any], path: Path) -> None:
    """Compile kernel methods to WebAssembly.

    Args:
        methods: The bound methods to export.
        path: The module to write. It never exists in a partial state.
    """
    with TemporaryDirectory(prefix=".", dir=path.parent) as directory:
        partial_path = Path(directory, path.name)
        partial_path.write_bytes(compile_webassembly(methods))
        partial_path.replace(path)
