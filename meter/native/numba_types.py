"""numba types for the memory layout of records.py. Only the build imports this."""

import inspect
import operator
from functools import cache, wraps
from typing import Any

import numpy as np
from llvmlite import ir
from numba import from_dtype, types
from numba.core.cgutils import get_or_insert_function
from numba.core.typing.templates import AttributeTemplate
from numba.extending import (
    infer_getattr,
    lower_builtin,
    lower_getattr_generic,
    lower_setattr_generic,
    models,
    overload_method,
    register_model,
    type_callable,
)

from meter.native.records import VECTOR_SIZE, compute_dot_product, count_bits, prefetch_item

# A kernel allocates nothing and divides by no zero, so it needs no reference counts or checks.
OPTIONS = {
    "_nrt": False,
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
    "no_cpython_wrapper": True,
}


class Array(types.Type):
    """A bare pointer. Every item reads as an int64: numba would mix signs into a float."""

    def __init__(self, item: Any) -> None:
        self.dtype = item
        super().__init__(f"Array({item})")


class Record(types.Type):
    dtype = types.int64

    def __init__(self, name: str, fields: dict[str, Any]) -> None:
        self.fields = fields
        super().__init__(name)


register_model(Array)(models.PointerModel)


def get_numba_type(value: Any) -> Any:
    if isinstance(value, int):
        return types.int64
    if isinstance(value, memoryview):
        return Array(from_dtype(np.dtype(value.format)))
    cls: Any = type(value)
    return _define_record_type(
        cls, *((name, get_numba_type(attribute)) for name, attribute in vars(value).items())
    )


@cache
def _define_record_type(cls: type, *fields: tuple[str, Any]) -> Record:
    record_class = type(cls.__name__, (Record,), {})  # numba registers methods by type class
    register_model(record_class)(models.PointerModel)
    for name, method in inspect.getmembers(cls, inspect.isfunction):
        overload = overload_method(record_class, name, jit_options=OPTIONS, strict=False)
        overload(_make_overload(method))
    record: Record = record_class(
        f"{cls.__name__}{_define_record_type.cache_info().currsize}", dict(fields)
    )
    return record


def _make_overload(method: Any) -> Any:
    """numba asks an overload for the code that suits its arguments, and reads its signature."""
    return wraps(method)(lambda *_: method)


@infer_getattr
class _Fields(AttributeTemplate):
    key = Record

    def generic_resolve(self, record: Record, name: str) -> Any:
        return record.fields.get(name)


def _get_field_pointer(builder: Any, record: Record, address: Any, name: str) -> Any:
    return builder.gep(address, [ir.IntType(32)(list(record.fields).index(name))], inbounds=True)


@lower_getattr_generic(Record)
def _get_field(context: Any, builder: Any, record: Record, address: Any, name: str) -> Any:
    field_type = context.get_value_type(record.fields[name])
    value = builder.load(
        builder.bitcast(_get_field_pointer(builder, record, address, name), field_type.as_pointer())
    )
    if record.fields[name] != types.int64:  # an address never changes, so LLVM may hoist the load
        value.set_metadata("invariant.load", builder.module.add_metadata([]))
    return value


@lower_setattr_generic(Record)
def _set_field(context: Any, builder: Any, signature: Any, arguments: Any, name: str) -> None:
    value = context.cast(builder, arguments[1], signature.args[1], types.int64)
    builder.store(value, _get_field_pointer(builder, signature.args[0], arguments[0], name))


@type_callable(operator.getitem)
def _type_get_item(_context: Any) -> Any:
    return lambda array, index: types.int64 if isinstance(array, Array) else None


@type_callable(operator.setitem)
def _type_set_item(_context: Any) -> Any:
    return lambda array, index, value: types.none if isinstance(array, Array) else None


def _get_item_pointer(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    index = context.cast(builder, arguments[1], signature.args[1], types.int64)
    return builder.gep(arguments[0], [index], inbounds=True)


@lower_builtin(operator.getitem, Array, types.Integer)
def _get_item(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    item = builder.load(_get_item_pointer(context, builder, signature, arguments))
    return context.cast(builder, item, signature.args[0].dtype, types.int64)


@lower_builtin(operator.setitem, Array, types.Integer, types.Any)
def _set_item(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
    item = context.cast(builder, arguments[2], signature.args[2], signature.args[0].dtype)
    builder.store(item, _get_item_pointer(context, builder, signature, arguments))


@type_callable(count_bits)
def _type_count_bits(_context: Any) -> Any:
    return lambda number: types.int64


@lower_builtin(count_bits, types.int64)
def _count_bits(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
    return builder.ctpop(arguments[0])


@type_callable(compute_dot_product)
def _type_dot_product(_context: Any) -> Any:
    return lambda first, second, offset: types.int64


@lower_builtin(compute_dot_product, Array, Array, types.int64)
def _lower_dot_product(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
    """LLVM does not vectorize the same loop, since a kernel's sums have 64 bits."""
    first, second, offset = arguments
    narrow, wide = (ir.VectorType(ir.IntType(bits), VECTOR_SIZE) for bits in (16, 32))
    factors = [
        builder.sext(builder.load(builder.bitcast(pointer, narrow.as_pointer()), align=2), wide)
        for pointer in (first, builder.gep(second, [offset], inbounds=True))
    ]
    name = f"llvm.vector.reduce.add.v{VECTOR_SIZE}i32"
    add_items = get_or_insert_function(builder.module, ir.FunctionType(wide.element, [wide]), name)
    return builder.sext(builder.call(add_items, [builder.mul(*factors)]), ir.IntType(64))


@type_callable(prefetch_item)
def _type_prefetch(_context: Any) -> Any:
    return lambda array, index: types.none


@lower_builtin(prefetch_item, Array, types.Integer)
def _prefetch(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    address = builder.bitcast(
        _get_item_pointer(context, builder, signature, arguments), ir.IntType(8).as_pointer()
    )
    flags = [ir.IntType(32)(flag) for flag in (0, 3, 1)]  # read, highest locality, data cache
    operands = [address, *flags]
    function_type = ir.FunctionType(ir.VoidType(), [operand.type for operand in operands])
    builder.call(
        get_or_insert_function(builder.module, function_type, "llvm.prefetch.p0"), operands
    )
    return context.get_dummy_value()
