"""What a compiled shader expects. Vulkan checks none of it, and a driver may crash over a mismatch."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from matmark.catalog.expressions import round_up

# The numbers are those of the SPIR-V specification.
_EXECUTION_MODE, _CAPABILITY, _VARIABLE, _DECORATE, _MEMBER_DECORATE = 16, 17, 59, 71, 72
_BOOL, _INT, _FLOAT, _VECTOR, _MATRIX, _ARRAY, _STRUCT, _POINTER = 20, 21, 22, 23, 24, 28, 30, 32
_CONSTANT, _SPEC_CONSTANT = 43, 50
_LOCAL_SIZE = 17
_BINDING, _DESCRIPTOR_SET, _OFFSET = 33, 34, 35
_WORKGROUP, _PUSH_CONSTANT, _STORAGE_BUFFER = 4, 9, 12
_FEATURE_OF_CAPABILITY = {
    9: "shaderFloat16",
    10: "shaderFloat64",
    11: "shaderInt64",
    22: "shaderInt16",
    39: "shaderInt8",
    4433: "storageBuffer16BitAccess",
    4448: "storageBuffer8BitAccess",
    5345: "vulkanMemoryModel",
    5347: "bufferDeviceAddress",
    6019: "shaderIntegerDotProduct",
    6022: "VK_KHR_cooperative_matrix",
}


@dataclass(frozen=True)
class Resource:
    descriptor_set: int
    binding: int
    is_storage_buffer: bool


@dataclass(frozen=True)
class Interface:
    local_size: tuple[int, ...]
    shared_bytes: int
    push_constant_bytes: int
    resources: tuple[Resource, ...]
    features: frozenset[str]


def read_interface(code: bytes) -> Interface:
    operands = _operands_by_opcode(code)
    sizes = _Sizes(operands)
    decorations = {(each[0], each[1]): each[2] for each in operands[_DECORATE] if len(each) > 2}
    pointees = {pointer: pointee for pointer, _, pointee in operands[_POINTER]}
    variables = [(each[1], each[2], pointees[each[0]]) for each in operands[_VARIABLE]]
    return Interface(
        local_size=next(tuple(each[2:]) for each in operands[_EXECUTION_MODE] if each[1] == _LOCAL_SIZE),
        shared_bytes=sum(sizes.padded(kind) for _, storage, kind in variables if storage == _WORKGROUP),
        push_constant_bytes=sum(
            sizes.of(kind)[0] for _, storage, kind in variables if storage == _PUSH_CONSTANT
        ),
        resources=tuple(
            Resource(decorations.get((name, _DESCRIPTOR_SET), 0), binding, storage == _STORAGE_BUFFER)
            for name, storage, _ in variables
            if (binding := decorations.get((name, _BINDING))) is not None
        ),
        features=frozenset(filter(None, (_FEATURE_OF_CAPABILITY.get(x[0]) for x in operands[_CAPABILITY]))),
    )


def _operands_by_opcode(code: bytes) -> dict[int, list[list[int]]]:
    words, at = np.frombuffer(code, np.uint32).tolist(), 5  # past the header
    operands = defaultdict(list)
    while at < len(words):
        length, opcode = divmod(words[at], 1 << 16)
        operands[opcode].append(words[at + 1 : at + length])
        at += max(length, 1)
    return operands


class _Sizes:
    """Types laid out as in a storage buffer, which is how Vulkan bounds the use of shared memory."""

    def __init__(self, operands: dict[int, list[list[int]]]) -> None:
        opcodes = (_BOOL, _INT, _FLOAT, _VECTOR, _MATRIX, _ARRAY, _STRUCT)
        self._types = {each[0]: (opcode, each[1:]) for opcode in opcodes for each in operands[opcode]}
        self._constants = {each[1]: each[2] for each in operands[_CONSTANT] + operands[_SPEC_CONSTANT]}
        self._offsets = {(x[0], x[1]): x[3] for x in operands[_MEMBER_DECORATE] if x[2] == _OFFSET}

    def padded(self, kind: int) -> int:
        return round_up(*self.of(kind))

    def of(self, kind: int) -> tuple[int, int]:
        """Its size and its alignment, in bytes."""
        opcode, parts = self._types.get(kind, (_BOOL, []))
        if opcode in (_INT, _FLOAT):
            return parts[0] // 8, parts[0] // 8
        if opcode == _VECTOR:
            size = self.padded(parts[0])
            return size * parts[1], size * (4 if parts[1] == 3 else parts[1])
        if opcode in (_MATRIX, _ARRAY):
            count = parts[1] if opcode == _MATRIX else self._constants.get(parts[1], 1)
            return self.padded(parts[0]) * count, self.of(parts[0])[1]
        if opcode == _STRUCT:
            end, widest = 0, 1
            for index, member in enumerate(parts):
                size, alignment = self.of(member)
                end = self._offsets.get((kind, index), round_up(end, alignment)) + size
                widest = max(widest, alignment)
            return end, widest
        return 4, 4
