"""Reads protobuf messages that hold only integers and bytes."""


def take_varint(data):
    size = next(i for i, byte in enumerate(data) if byte < 128) + 1
    return sum((byte & 127) << 7 * i for i, byte in enumerate(data[:size])), data[size:]


def values(data, number):
    """Each occurrence of a field."""
    found = []
    while data:
        tag, data = take_varint(data)
        value, data = take_varint(data)
        if tag & 7 == 2:
            value, data = data[:value], data[value:]
        if tag >> 3 == number:
            found.append(value)
    return found
