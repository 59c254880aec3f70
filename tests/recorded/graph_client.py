"""A session on any library with TensorFlow's C API. Tensors are in recording.py's form."""

import ctypes as c
import functools
import math
from contextlib import ExitStack

from recording import to_bytes, to_text

DTYPE_CODES = {
    "float32": 1, "float64": 2, "int32": 3, "uint8": 4, "int16": 5, "int8": 6, "string": 7,
    "complex64": 8, "int64": 9, "bool": 10, "bfloat16": 14, "uint16": 17, "complex128": 18,
    "float16": 19, "uint32": 22, "uint64": 23,
}  # fmt: skip
DTYPE_NAMES = {code: name for name, code in DTYPE_CODES.items()}
TSTRING_SIZE = 24
# A ConfigProto with operation_timeout_in_ms = 60000, so that a runaway loop fails its test.
CONFIG = b"\x58\xe0\xd4\x03"

P, INT, SIZE, STR = c.c_void_p, c.c_int, c.c_size_t, c.c_char_p
PROTOTYPES = {
    "TF_AllocateTensor": (P, INT, P, INT, SIZE),
    "TF_DeleteBuffer": (None, P),
    "TF_DeleteGraph": (None, P),
    "TF_DeleteImportGraphDefOptions": (None, P),
    "TF_DeleteSession": (None, P, P),
    "TF_DeleteSessionOptions": (None, P),
    "TF_DeleteStatus": (None, P),
    "TF_DeleteTensor": (None, P),
    "TF_Dim": (c.c_int64, P, INT),
    "TF_GetCode": (INT, P),
    "TF_GraphImportGraphDef": (None, P, P, P, P),
    "TF_GraphOperationByName": (P, P, STR),
    "TF_Message": (STR, P),
    "TF_NewBuffer": (P,),
    "TF_NewBufferFromString": (P, STR, SIZE),
    "TF_NewGraph": (P,),
    "TF_NewImportGraphDefOptions": (P,),
    "TF_NewSession": (P, P, P, P),
    "TF_NewSessionOptions": (P,),
    "TF_NewStatus": (P,),
    "TF_NumDims": (INT, P),
    "TF_SessionRun": (None, P, P, P, P, INT, P, P, INT, P, INT, P, P),
    "TF_SetConfig": (None, P, STR, SIZE, P),
    "TF_StringCopy": (None, P, STR, SIZE),
    "TF_StringGetDataPointer": (P, P),
    "TF_StringGetSize": (SIZE, P),
    "TF_StringInit": (None, P),
    "TF_TensorByteSize": (SIZE, P),
    "TF_TensorData": (P, P),
    "TF_TensorType": (INT, P),
}


class Output(c.Structure):
    _fields_ = (("oper", P), ("index", INT))


class Buffer(c.Structure):
    _fields_ = (("data", P), ("length", SIZE), ("deallocator", P))


class StatusError(Exception):
    def __init__(self, code, message):
        super().__init__(f"code {code}: {message}")
        self.code = code


@functools.cache
def load_library(path):
    library = c.CDLL(path)
    for name, (result, *arguments) in PROTOTYPES.items():
        function = getattr(library, name)
        function.restype, function.argtypes = result, arguments
    return library


def array(ctype, items):
    return (ctype * len(items))(*items)


def read_text(address, size):
    return to_text(c.string_at(address, size)) if size else ""


class Session:
    def __init__(self, library_path, graph_def):
        self.lib = lib = load_library(str(library_path))
        with ExitStack() as cleanup:

            def owned(pointer, delete):
                cleanup.callback(delete, pointer)
                return pointer

            self.status = owned(lib.TF_NewStatus(), lib.TF_DeleteStatus)
            self.graph = owned(lib.TF_NewGraph(), lib.TF_DeleteGraph)
            buffer = owned(
                lib.TF_NewBufferFromString(graph_def, len(graph_def)), lib.TF_DeleteBuffer
            )
            options = owned(lib.TF_NewImportGraphDefOptions(), lib.TF_DeleteImportGraphDefOptions)
            self._checked(lib.TF_GraphImportGraphDef, self.graph, buffer, options)
            options = owned(lib.TF_NewSessionOptions(), lib.TF_DeleteSessionOptions)
            self._checked(lib.TF_SetConfig, options, CONFIG, len(CONFIG))
            self.session = self._checked(lib.TF_NewSession, self.graph, options)
            cleanup.callback(lib.TF_DeleteSession, self.session, self.status)
            self.close = cleanup.pop_all().close

    def run(self, feeds, fetches, targets, options=None, metadata=None):
        inputs = array(P, [self._to_tensor(value) for value in feeds.values()])
        outputs = array(P, [None] * len(fetches))
        try:
            self._checked(
                self.lib.TF_SessionRun, self.session, options,
                self._outputs(feeds), inputs, len(feeds),
                self._outputs(fetches), outputs, len(fetches),
                array(P, [self._operation(name) for name in targets]), len(targets), metadata,
            )  # fmt: skip
            assert list(map(self._from_tensor, inputs)) == list(feeds.values()), (
                "a feed was changed"
            )
            return [self._from_tensor(tensor) for tensor in outputs]
        finally:
            for tensor in filter(None, [*inputs, *outputs]):
                self.lib.TF_DeleteTensor(tensor)

    def metadata_of(self, run_options, feeds, fetches):
        options = Buffer(c.cast(run_options, P), len(run_options))
        metadata = self.lib.TF_NewBuffer()
        try:
            self.run(feeds, fetches, [], c.byref(options), metadata)
            filled = Buffer.from_address(metadata)
            return c.string_at(filled.data, filled.length)
        finally:
            self.lib.TF_DeleteBuffer(metadata)

    def _checked(self, function, *arguments):
        result = function(*arguments, self.status)
        if code := self.lib.TF_GetCode(self.status):
            raise StatusError(code, self.lib.TF_Message(self.status).decode(errors="replace"))
        return result

    def _operation(self, name):
        operation = self.lib.TF_GraphOperationByName(self.graph, name.encode())
        assert operation, f"the graph has no operation {name}"
        return operation

    def _outputs(self, names):
        parts = (name.rsplit(":", 1) for name in names)
        return array(Output, [Output(self._operation(node), int(index)) for node, index in parts])

    def _to_tensor(self, value):
        dtype, shape = value["dtype"], value["shape"]
        size = TSTRING_SIZE * math.prod(shape) if dtype == "string" else len(value["data"])
        tensor = self.lib.TF_AllocateTensor(
            DTYPE_CODES[dtype], array(c.c_int64, shape), len(shape), size
        )
        data = self.lib.TF_TensorData(tensor)
        if dtype == "string":
            for i, item in enumerate(value["items"]):
                self.lib.TF_StringInit(data + i * TSTRING_SIZE)
                self.lib.TF_StringCopy(data + i * TSTRING_SIZE, to_bytes(item), len(item))
        elif size:
            c.memmove(data, to_bytes(value["data"]), size)
        return tensor

    def _from_tensor(self, tensor):
        lib = self.lib
        assert tensor, "a successful run left an output null"
        shape = [lib.TF_Dim(tensor, axis) for axis in range(lib.TF_NumDims(tensor))]
        value = {"dtype": DTYPE_NAMES[lib.TF_TensorType(tensor)], "shape": shape}
        data = lib.TF_TensorData(tensor)
        if value["dtype"] != "string":
            return value | {"data": read_text(data, lib.TF_TensorByteSize(tensor))}
        strings = [data + i * TSTRING_SIZE for i in range(math.prod(shape))]
        items = [
            read_text(lib.TF_StringGetDataPointer(s), lib.TF_StringGetSize(s)) for s in strings
        ]
        return value | {"items": items}
