from types import SimpleNamespace

import numpy as np

from meter.native.memory_image import STACK_END, MemoryImage
from meter.native.records import allocate_buffer, as_buffer


def test_image_preserves_values_and_aliasing_and_omits_zeros():
    table = np.arange(1, 11, dtype=np.int16)
    child = SimpleNamespace(year=-7, tail=as_buffer(table[3:]), empty=as_buffer(table[:0]))
    root = SimpleNamespace(
        zeros=allocate_buffer(1000), first=child, second=child, head=as_buffer(table[:5])
    )
    image = MemoryImage(root)
    memory = (bytes(STACK_END) + image.data).ljust(image.size, b"\0")

    def read_items(address, dtype, count):
        return np.frombuffer(memory, dtype, count, address).tolist()

    zeros, first, second, head = read_items(image.get_address(root), "<i8", 4)
    year, tail, _ = read_items(first, "<i8", 3)
    assert (first, year, tail) == (second, -7, head + 3 * table.itemsize)
    assert read_items(head, "<i2", 10) == table.tolist()
    assert STACK_END + len(image.data) == zeros == image.size - 8000
    assert image.find_attribute("year") == [first]
