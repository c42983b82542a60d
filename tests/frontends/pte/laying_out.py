"""Writes one small program, y = x + 2x, in the layouts that flatbuffer builders differ in."""

import struct


class Fields(dict):
    """A table by field number: bytes are stored in place, and anything else is pointed to."""


def _vector(code, *items):
    return [struct.pack(f"<{code}", each) for each in items]


def _union(tag, body):
    return Fields({0: bytes([tag]), 1: body})


def _planned(offset):
    """A float32[3] in buffer 1."""
    place = Fields({0: struct.pack("<I", 1), 1: struct.pack("<I", offset)})
    return _union(5, Fields({0: b"\6", 2: _vector("i", 3), 3: _vector("B", 0), 6: place}))


def _program():
    alpha = Fields({0: struct.pack("<q", 2)})
    call = _union(1, Fields({1: _vector("i", 0, 0, 2, 1, 1)}))
    method = {
        0: "forward",
        2: [_planned(0), _planned(16), _union(2, alpha)],
        3: _vector("i", 0),
        4: _vector("i", 1),
        5: [Fields({2: [call]})],
        6: [Fields({0: "aten::add", 1: "out"})],
        7: [],
        8: _vector("q", 0, 32),
    }
    # These two have a field in the same place, one of 8 bytes and one of 4.
    segment, constants = Fields({1: bytes(8)}), Fields({1: _vector("Q", 0)})
    return Fields({1: [Fields(method)], 4: [segment], 5: constants})


def program_bytes(*, vtables, shared=False, spare_fields=0):
    """`vtables` go `before` their first table or all at the `end`.

    A `shared` one has the size of its smallest table, as the Python builder may leave it.
    """
    data, users = bytearray(b"\0\0\0\0ET12"), {}

    def align(remainder=0):
        data.extend(bytes((remainder - len(data)) % 8))

    def point(at, item):
        struct.pack_into("<I", data, at, write(item) - at)

    def write(item):
        if isinstance(item, Fields):
            return write_table(item)
        align(4)
        start, items = len(data), item.encode() if isinstance(item, str) else item
        data.extend(struct.pack("<I", len(items)))
        if isinstance(items, bytes):
            data.extend(items + b"\0")
            return start
        data.extend(b"".join(each if isinstance(each, bytes) else bytes(4) for each in items))
        for index, each in enumerate(items):
            if not isinstance(each, bytes):
                point(start + 4 + 4 * index, each)
        return start

    def write_table(table):
        body, offsets = bytearray(4), [0] * (max(table) + 1 + spare_fields)
        for field, item in table.items():
            offsets[field] = len(body)
            body.extend(item.ljust(4, b"\0") if isinstance(item, bytes) else bytes(4))
        key = (*offsets, None if shared else len(body))
        if key not in users:
            align()
            users[key] = (len(data), [])
            data.extend(bytes(2 * len(offsets) + 4) if vtables == "before" else b"")
        align(4)
        start = len(data)
        users[key][1].append((start, len(body)))
        data.extend(body)
        for field, item in table.items():
            if not isinstance(item, bytes):
                point(start + offsets[field], item)
        return start

    point(0, _program())
    align()
    for (*offsets, _), (at, tables) in users.items():
        size = min(size for _, size in tables)
        vtable = struct.pack(f"<{len(offsets) + 2}H", 2 * len(offsets) + 4, size, *offsets)
        place = at if vtables == "before" else len(data)
        data[place : place + len(vtable)] = vtable
        for start, _ in tables:
            struct.pack_into("<i", data, start, start - place)
    return bytes(data)
