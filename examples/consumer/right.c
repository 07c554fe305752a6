/* From C: right.count(table, population) is the number of rows that each hypothesis predicts rightly. */
#include "gabil.h"

static const gabil_api *gabil;

static PyObject *count(PyObject *module, PyObject *arguments) {
    PyObject *table_object, *population_object;
    if (!PyArg_ParseTuple(arguments, "OO", &table_object, &population_object)) return NULL;
    const gabil_table *table = gabil->table(table_object);
    const gabil_population *population = table ? gabil->population(population_object) : NULL;
    if (!population) return NULL;

    size_t n = gabil->n_hypotheses(population), k = gabil->n_classes(table);
    int64_t *counts = PyMem_Calloc(n * k * k, sizeof *counts);
    if (!counts) return PyErr_NoMemory();
    int status;
    Py_BEGIN_ALLOW_THREADS
    status = gabil->confusion(table, population, NULL, 0, counts, n * k * k);
    Py_END_ALLOW_THREADS

    PyObject *result = status == GABIL_OK ? PyList_New(n) : PyErr_Format(PyExc_ValueError, "status %d", status);
    for (size_t h = 0; result && h < n; h++) {
        int64_t n_right = 0;
        for (size_t c = 0; c < k; c++) n_right += counts[(h * k + c) * k + c];
        PyObject *number = PyLong_FromLongLong(n_right);
        if (number) PyList_SET_ITEM(result, h, number);
        else Py_CLEAR(result);
    }
    PyMem_Free(counts);
    return result;
}

static PyMethodDef methods[] = {{"count", count, METH_VARARGS, NULL}, {NULL}};
static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "right", NULL, -1, methods};

PyMODINIT_FUNC PyInit_right(void) {
    gabil = gabil_import();
    return gabil ? PyModule_Create(&definition) : NULL;
}
