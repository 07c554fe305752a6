"""Version 1 of the C table as a compiled program sees it, field by field, for calls with any arguments."""

import ctypes
from ctypes import CFUNCTYPE, PYFUNCTYPE, c_char_p, c_double, c_int, c_size_t, c_uint32, c_void_p, py_object

from gabil import core

OK, BAD_ARGUMENT, MISMATCH = 0, 1, 2


class Api(ctypes.Structure):
    _fields_ = (
        ("version", c_uint32),
        ("table", PYFUNCTYPE(c_void_p, py_object)),
        ("population", PYFUNCTYPE(c_void_p, py_object)),
        ("n_rows", CFUNCTYPE(c_size_t, c_void_p)),
        ("n_classes", CFUNCTYPE(c_size_t, c_void_p)),
        ("n_hypotheses", CFUNCTYPE(c_size_t, c_void_p)),
        ("confusion", CFUNCTYPE(c_int, c_void_p, c_void_p, c_void_p, c_size_t, c_void_p, c_size_t)),
        ("covers", CFUNCTYPE(c_int, c_void_p, c_void_p, c_void_p, c_size_t)),
        ("cross", CFUNCTYPE(c_int, c_void_p, c_double, c_size_t, c_void_p)),
        ("mutate", CFUNCTYPE(c_int, c_void_p, c_double, c_void_p)),
        ("generality", CFUNCTYPE(c_int, c_void_p, c_void_p, c_void_p, c_size_t)),
    )


_pointer = PYFUNCTYPE(c_void_p, py_object, c_char_p)(("PyCapsule_GetPointer", ctypes.pythonapi))
api = Api.from_address(_pointer(core._C_API, b"gabil.core._C_API"))
