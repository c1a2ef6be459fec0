"""Write small Outlook messages. They are compound files, which no library of ours can write."""

import struct

END, FREE = 0xFFFFFFFE, 0xFFFFFFFF


def storage(properties, start, members=None):
    """A text is stored in Unicode. A pair gives a type and its bytes."""
    streams, listing = {}, bytes(start)
    for number, value in properties.items():
        if isinstance(value, int):
            listing += struct.pack("<HHIQ", 3, number, 6, value)
            continue
        if not isinstance(value, tuple):
            value = (0x1F, value.encode("utf-16-le")) if isinstance(value, str) else (0x102, value)
        listing += struct.pack("<HHIQ", value[0], number, 6, len(value[1]))
        streams[f"__substg1.0_{number:04X}{value[0]:04X}"] = value[1]
    return streams | {"__properties_version1.0": listing} | (members or {})


def message(properties, *attachments):
    files = {f"__attach_version1.0_#{number:08X}": member for number, member in enumerate(attachments)}
    entries, small, large, small_chain, chain = [], bytearray(), bytearray(), [], []

    def stored(data, area, links, size):
        first, count = len(links), -(-len(data) // size)
        area += data.ljust(count * size, b"\0")
        links += [*range(first + 1, first + count), END] if count else []
        return first if count else END

    def add(name, content):
        entries.append(entry := {"name": name, "kind": 1, "next": FREE, "child": FREE, "start": END, "size": 0})
        index = len(entries) - 1
        if isinstance(content, dict):
            for inner in content.items():
                child = add(*inner)
                entries[child]["next"], entry["child"] = entry["child"], child
        else:
            place = (small, small_chain, 64) if len(content) < 4096 else (large, chain, 512)
            entry |= {"kind": 2, "start": stored(content, *place), "size": len(content)}
        return index

    def numbers(values, count):
        return struct.pack(f"<{len(values)}I", *values).ljust(4 * count, b"\xff")

    add("Root Entry", storage(properties, 32, files))
    entries[0] |= {"kind": 5, "start": stored(bytes(small), large, chain, 512), "size": len(small)}
    small_sectors = -(-len(small_chain) // 128)
    small_table = stored(numbers(small_chain, 128 * small_sectors), large, chain, 512)
    listing = b"".join(
        struct.pack(
            "<64sHBBIII36xIQ",
            *(entry["name"].encode("utf-16-le"), 2 * len(entry["name"]) + 2, entry["kind"], 1, FREE),
            *(entry["next"], entry["child"], entry["start"], entry["size"]),
        )
        for entry in entries
    )
    directory = stored(listing, large, chain, 512)
    tables = list(range(len(chain), len(chain) + len(chain) // 127 + 1))
    fields = (0x3E, 3, 0xFFFE, 9, 6, 0, len(tables), directory, 0, 4096, small_table, small_sectors, END, 0)
    header = bytes.fromhex("d0cf11e0a1b11ae1") + struct.pack("<16x5H6x9I", *fields) + numbers(tables, 109)
    return header + large + numbers(chain + [0xFFFFFFFD] * len(tables), 128 * len(tables))
