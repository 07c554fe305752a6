"""An outside package that uses gabil's kernels. Build it with `python setup.py build_ext --inplace`."""

import numpy
from Cython.Build import cythonize
from setuptools import Extension, setup

import gabil

include_dirs = [gabil.get_include(), numpy.get_include()]
setup(
    name="consumer",
    py_modules=[],
    ext_modules=[
        *cythonize([Extension("walk", ["walk.pyx"], include_dirs=include_dirs)], language_level=3),
        Extension("right", ["right.c"], include_dirs=include_dirs),
    ],
)
