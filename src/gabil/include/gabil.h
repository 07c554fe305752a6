/* gabil's kernels for C and Cython. There is nothing to link: the functions come from a capsule.
 *
 * Tables and populations are made in Python, with gabil.core. A handle is valid while its Python object lives.
 * Only the two handle functions need the GIL. A population that a call writes must not be in use elsewhere.
 * New versions only append to `gabil_api`.
 */
#ifndef GABIL_H
#define GABIL_H

#include <Python.h>
#include <stddef.h>
#include <stdint.h>

#define GABIL_API_VERSION 1
#define GABIL_CAPSULE "gabil.core._C_API"

enum {
    GABIL_OK = 0,
    GABIL_BAD_ARGUMENT = 1, /* a null pointer, a wrong size, or a rate outside [0, 1] */
    GABIL_MISMATCH = 2,     /* handles that come from different tables */
    GABIL_NO_MEMORY = 3
};

typedef struct gabil_table gabil_table;
typedef struct gabil_population gabil_population;
struct bitgen; /* NumPy's bitgen_t; the caller holds its lock */

/* `size` counts the elements of `out`, and must be exact. */
typedef struct {
    uint32_t version;
    /* NULL, with a TypeError set, for any other object than a gabil.core.Table or Population. */
    const gabil_table *(*table)(PyObject *table);
    gabil_population *(*population)(PyObject *population);
    /* 0 for a null handle. */
    size_t (*n_rows)(const gabil_table *table);
    size_t (*n_classes)(const gabil_table *table);
    size_t (*n_hypotheses)(const gabil_population *population);
    /* out[hypothesis][true class][predicted class], over the rows with a non-zero byte in `mask`.
     * A null mask, with n_mask 0, means all rows. */
    int (*confusion)(const gabil_table *table, const gabil_population *population, const uint8_t *mask,
                     size_t n_mask, int64_t *out, size_t size);
    /* out[hypothesis][(n_rows + 7) / 8]: a bit, lowest first, for each row that some rule matches. */
    int (*covers)(const gabil_table *table, const gabil_population *population, uint8_t *out, size_t size);
    /* Crosses hypotheses 0 and 1, 2 and 3, and so on, in place; each pair with the chance `rate`. */
    int (*cross)(gabil_population *population, double rate, size_t max_rules, struct bitgen *random);
    /* Flips each bit with the chance `rate`, in place. */
    int (*mutate)(gabil_population *population, double rate, struct bitgen *random);
    /* out[i][j]: whether every rule of a[i] lies within some rule of b[j]. */
    int (*generality)(const gabil_population *a, const gabil_population *b, uint8_t *out, size_t size);
} gabil_api;

/* Needs the GIL. NULL, with an exception set, if gabil is missing or older than this header. */
static inline const gabil_api *gabil_import(void) {
    PyObject *core = PyImport_ImportModule("gabil.core");
    if (core == NULL) return NULL;
    Py_DECREF(core);
    const gabil_api *api = (const gabil_api *)PyCapsule_Import(GABIL_CAPSULE, 0);
    if (api != NULL && api->version < GABIL_API_VERSION) {
        PyErr_SetString(PyExc_ImportError, "the installed gabil is older than the gabil.h of this module");
        return NULL;
    }
    return api;
}

#endif
