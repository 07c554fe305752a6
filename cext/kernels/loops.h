/* The loops of one kernel. The including file defines:
 *
 *     vec                a vector of 64-bit lanes
 *     TILE               how many vectors stay in registers while a rule is applied
 *     TARGET             the attribute that enables its instructions
 *     KERNEL, NAME       the symbol and the name of the resulting table
 *     lane_counts(v)     the set bits in each lane
 *     lane_sum(v)        the sum of the lanes
 */
#include "kernels.h"

#define LANES ((ptrdiff_t)(sizeof(vec) / sizeof(uint64_t)))
#define BLOCK (BLOCK_WORDS / LANES)
#define INLINE static inline __attribute__((always_inline)) TARGET
#define EACH(i, n) _Pragma("GCC unroll 16") for (int i = 0; i < (n); i++)

INLINE const vec *at(op_t bitmap, ptrdiff_t word) { return (const vec *)((const uint64_t *)bitmap + word); }

static void look_up(const op_t *op, ptrdiff_t word, ptrdiff_t n_words, uint64_t *rows) {
    const uint16_t *codes = (const uint16_t *)op[0];
    const uint64_t *genes = (const uint64_t *)op[2];
    for (ptrdiff_t w = 0; w < n_words; w++) {
        for (uint64_t left = rows[w]; left; left &= left - 1) {
            int bit = __builtin_ctzll(left);
            ptrdiff_t gene = op[3] + codes[((word + w) * 64 + bit) * op[1]];
            rows[w] ^= (~genes[gene >> 6] >> (gene & 63) & 1) << bit;
        }
    }
}

/* Narrows `rows`, the n vectors from `word` on, to those that the rule matches. Returns the op after it. */
INLINE const op_t *narrow(const op_t *op, ptrdiff_t word, const int n, vec *rows) {
    const op_t *rejected = op + 4 + op[0], *unions = rejected + op[1];
    op_t n_unions = op[2], n_lookups = op[3];
    for (op += 4; op < rejected; op++) EACH(i, n) rows[i] &= at(*op, word)[i];
    for (; op < unions; op++) EACH(i, n) rows[i] &= ~at(*op, word)[i];
    for (; n_unions; n_unions--) {
        vec any[TILE];
        EACH(i, n) any[i] = (vec){0};
        for (op_t left = *op++; left; left--, op++) EACH(i, n) any[i] |= at(*op, word)[i];
        EACH(i, n) rows[i] &= any[i];
    }
    for (; n_lookups; n_lookups--, op += 4) {
        /* A union, because an array of `vec` may not be written through a pointer to its lanes. */
        union { vec vectors[TILE]; uint64_t words[TILE * LANES]; } spilled;
        EACH(i, n) spilled.vectors[i] = rows[i];
        look_up(op, word, n * LANES, spilled.words);
        EACH(i, n) rows[i] = spilled.vectors[i];
    }
    return op;
}

INLINE void cover_tile(const op_t *rule, const uint64_t *within, uint64_t *out, ptrdiff_t word, const int n) {
    vec rows[TILE];
    EACH(i, n) rows[i] = at((op_t)within, word)[i];
    narrow(rule, word, n, rows);
    EACH(i, n) ((vec *)(out + word))[i] = rows[i];
}

static TARGET void cover(const op_t *rule, const uint64_t *within, uint64_t *out, ptrdiff_t n_words) {
    ptrdiff_t word = 0;
    for (; word + TILE * LANES <= n_words; word += TILE * LANES) cover_tile(rule, within, out, word, TILE);
    for (; word < n_words; word += BLOCK_WORDS) cover_tile(rule, within, out, word, BLOCK);
}

INLINE int64_t weigh(const vec *rows, const Targets *targets, ptrdiff_t label, ptrdiff_t word, const int n) {
    const vec *members = at((op_t)(targets->classes + label * targets->pitch), word);
    if (!targets->n_planes) {
        vec sum = {0};
        EACH(i, n) sum += lane_counts(rows[i] & members[i]);
        return lane_sum(sum);
    }
    int64_t weight = 0;
    for (ptrdiff_t p = 0; p < targets->n_planes; p++) {
        const vec *plane = at((op_t)(targets->planes + p * targets->pitch), word);
        vec sum = {0};
        EACH(i, n) sum += lane_counts(rows[i] & members[i] & plane[i]);
        weight += targets->plane_weights[p] * lane_sum(sum);
    }
    return weight;
}

INLINE void credit(const vec *rows, const Targets *targets, ptrdiff_t label, int confusion, int64_t *out,
                   ptrdiff_t word, const int n) {
    if (!confusion) {
        *out += weigh(rows, targets, label, word, n);
        return;
    }
    for (ptrdiff_t c = 0; c < targets->n_classes; c++)
        out[c * targets->n_classes + label] += weigh(rows, targets, c, word, n);
}

/* The population is the inner loop, so a tile of the table is read from memory once. */
INLINE void score_tile(const op_t *op, ptrdiff_t n_hypotheses, const Targets *targets, const uint64_t *within,
                       int confusion, int64_t *out, ptrdiff_t word, const int n) {
    for (; n_hypotheses; n_hypotheses--, out += confusion ? targets->n_classes * targets->n_classes : 1) {
        vec undecided[TILE], rows[TILE], before[TILE];
        op_t n_runs = *op++, default_label = *op++;
        EACH(i, n) undecided[i] = at((op_t)within, word)[i];
        for (; n_runs; n_runs--) {
            op_t label = *op++;
            EACH(i, n) before[i] = undecided[i];
            for (op_t n_rules = *op++; n_rules; n_rules--) {
                EACH(i, n) rows[i] = undecided[i];
                op = narrow(op, word, n, rows);
                EACH(i, n) undecided[i] ^= rows[i];
            }
            EACH(i, n) rows[i] = before[i] ^ undecided[i];
            credit(rows, targets, label, confusion, out, word, n);
        }
        credit(undecided, targets, default_label, confusion, out, word, n);
    }
}

static TARGET void score(const op_t *hypotheses, ptrdiff_t n_hypotheses, const Targets *targets,
                         const uint64_t *within, int confusion, int64_t *out) {
    ptrdiff_t word = 0;
    for (; word + TILE * LANES <= targets->n_words; word += TILE * LANES)
        score_tile(hypotheses, n_hypotheses, targets, within, confusion, out, word, TILE);
    for (; word < targets->n_words; word += BLOCK_WORDS)
        score_tile(hypotheses, n_hypotheses, targets, within, confusion, out, word, BLOCK);
}

/* Walks the list backwards, so that earlier rules overwrite later ones and nothing branches on the genes. */
INLINE int64_t score_bytes(const uint64_t *rules, ptrdiff_t n_rules, ptrdiff_t stride, ptrdiff_t default_label,
                           const uint64_t *rejected, const ptrdiff_t n_bytes, const Targets *targets) {
    vec right[BLOCK], missed[BLOCK], sum = {0};
    EACH(i, BLOCK) right[i] = at((op_t)targets->classes, default_label * targets->pitch)[i];
    while (n_rules--) {
        const uint64_t *rule = rules + n_rules * stride;
        const vec *members = at((op_t)targets->classes, (ptrdiff_t)rule[stride - 1] * targets->pitch);
        EACH(i, BLOCK) missed[i] = (vec){0};
        for (ptrdiff_t b = 0; b < n_bytes; b++) {
            ptrdiff_t entry = b * 256 + (rule[b >> 3] >> (b & 7) * 8 & 255);
            EACH(i, BLOCK) missed[i] |= at((op_t)rejected, entry * BLOCK_WORDS)[i];
        }
        EACH(i, BLOCK) right[i] = (missed[i] & right[i]) | (~missed[i] & members[i]);
    }
    EACH(i, BLOCK) sum += lane_counts(right[i]);
    return lane_sum(sum);
}

static TARGET int64_t score_block(const uint64_t *rules, ptrdiff_t n_rules, ptrdiff_t stride,
                                  ptrdiff_t default_label, const uint64_t *rejected, ptrdiff_t n_bytes,
                                  const Targets *targets) {
    /* For the shortest rules the loop over bytes would cost more than its body. */
    if (n_bytes == 2) return score_bytes(rules, n_rules, stride, default_label, rejected, 2, targets);
    return score_bytes(rules, n_rules, stride, default_label, rejected, n_bytes, targets);
}

/* Two counts share each lane sum, which is most of the cost on small tables. Tables hold under 2^31 rows. */
INLINE void tally_some(const uint64_t *bitmaps, const int n, ptrdiff_t pitch, const uint64_t *rows,
                       ptrdiff_t n_words, ptrdiff_t step, int64_t weight, int64_t *out) {
    vec sums[4] = {{0}, {0}, {0}, {0}};
    for (ptrdiff_t word = 0; word < n_words; word += step * BLOCK_WORDS)
        EACH(i, BLOCK) EACH(c, n)
            sums[c] += lane_counts(at((op_t)rows, word)[i] & at((op_t)bitmaps, c * pitch + word)[i]);
    for (int c = 0; c < n; c += 2) {
        int64_t both = lane_sum(sums[c] + (sums[c + 1] << 32));
        out[c] += weight * (both & 0xffffffff);
        if (c + 1 < n) out[c + 1] += weight * (both >> 32);
    }
}

static TARGET void tally(const uint64_t *bitmaps, ptrdiff_t n_bitmaps, ptrdiff_t pitch, const uint64_t *rows,
                         ptrdiff_t n_words, ptrdiff_t step, int64_t weight, int64_t *out) {
    ptrdiff_t c = 0;
    for (; c + 4 <= n_bitmaps; c += 4)
        tally_some(bitmaps + c * pitch, 4, pitch, rows, n_words, step, weight, out + c);
    for (; c < n_bitmaps; c++) tally_some(bitmaps + c * pitch, 1, pitch, rows, n_words, step, weight, out + c);
}

static TARGET int64_t count(const uint64_t *a, const uint64_t *b, ptrdiff_t n_words) {
    vec sum = {0};
    for (ptrdiff_t word = 0; word < n_words; word += BLOCK_WORDS)
        EACH(i, BLOCK) sum += lane_counts(at((op_t)a, word)[i] & at((op_t)b, word)[i]);
    return lane_sum(sum);
}

static TARGET void blend(uint64_t *out, const uint64_t *mask, const uint64_t *a, const uint64_t *b,
                         ptrdiff_t n_words) {
    for (ptrdiff_t word = 0; word < n_words; word += LANES) {
        vec chosen = *at((op_t)mask, word);
        *(vec *)(out + word) = (chosen & *at((op_t)a, word)) | (~chosen & *at((op_t)b, word));
    }
}

const Kernel KERNEL = {NAME, cover, score, score_block, tally, count, blend};
