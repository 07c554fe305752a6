/* Scores hypotheses on a table of one block, straight from their genes. Each loop reads n vectors of the block. */

enum { RULE_GROUP = 8 };

INLINE void find_rejected(const uint64_t *rule, const uint64_t *table, const ptrdiff_t n_bytes, const int n,
                          vec *rows) {
    EACH(i, n) rows[i] = vec_zero();
    for (ptrdiff_t b = 0; b < n_bytes; b++) {
        ptrdiff_t entry = b * 256 + (rule[b >> 3] >> (b & 7) * 8 & 255);
        EACH(i, n) rows[i] = vec_or(rows[i], at((op_t)table, entry * BLOCK_WORDS)[i]);
    }
}

/* Walks the list backwards, so that earlier rules overwrite later ones and nothing branches on the genes. */
INLINE int64_t score_list(const Genes *h, const uint64_t *table, const ptrdiff_t n_bytes, const int n,
                          const Targets *targets) {
    const ptrdiff_t stride = (n_bytes + 7) / 8 + 1;
    vec right[BLOCK], rejected[BLOCK];
    EACH(i, n) right[i] = members_of(targets, h->default_label, 0)[i];
    for (ptrdiff_t r = h->n_rules - 1; r >= 0; r--) {
        const uint64_t *rule = h->rules + r * stride;
        const vec *members = members_of(targets, (ptrdiff_t)rule[stride - 1], 0);
        find_rejected(rule, table, n_bytes, n, rejected);
        EACH(i, n) right[i] = vec_select(rejected[i], right[i], members[i]);
    }
    return lane_sum(common_counts(right, right, n));
}

/* Where all rules have one label, neither their order nor a repeat matters. So they go in groups, of which the last
 * may overlap the one before: the end of a loop over single rules would often be mispredicted. */
INLINE int64_t score_disjunction(const Genes *h, const uint64_t *table, const ptrdiff_t n_bytes, const int n,
                                 ptrdiff_t label, const Targets *targets) {
    const ptrdiff_t stride = (n_bytes + 7) / 8 + 1, last_group = h->n_rules - RULE_GROUP;
    vec right[BLOCK], undecided[BLOCK], rejected[BLOCK];
    const vec *members = members_of(targets, label, 0), *defaults = members_of(targets, h->default_label, 0);
    EACH(i, n) undecided[i] = vec_or(members[i], defaults[i]);
    for (ptrdiff_t first = 0; first < h->n_rules; first += RULE_GROUP) {
        const uint64_t *group = h->rules + (first < last_group ? first : last_group) * stride;
        EACH(r, RULE_GROUP) {
            find_rejected(group + r * stride, table, n_bytes, n, rejected);
            EACH(i, n) undecided[i] = vec_and(undecided[i], rejected[i]);
        }
    }
    EACH(i, n) right[i] = vec_select(undecided[i], defaults[i], members[i]);
    return lane_sum(common_counts(right, right, n));
}

/* The structs are copies, which no store through `correct` can change. */
INLINE void score_genes(const Genes *h, ptrdiff_t n_hypotheses, ByteTable table, const ptrdiff_t n_bytes, const int n,
                        Targets targets) {
    for (; n_hypotheses; n_hypotheses--, h++)
        *h->correct = table.label >= 0 && h->n_rules >= RULE_GROUP
                          ? score_disjunction(h, table.rejected, n_bytes, n, table.label, &targets)
                          : score_list(h, table.rejected, n_bytes, n, &targets);
}

INLINE void score_vectors(const Genes *h, ptrdiff_t n_hypotheses, const ByteTable *table, const int n,
                          const Targets *targets) {
    /* For the shortest rules the loop over bytes would cost more than its body. */
    if (table->n_bytes == 2) score_genes(h, n_hypotheses, *table, 2, n, *targets);
    else score_genes(h, n_hypotheses, *table, table->n_bytes, n, *targets);
}

static TARGET void score_block(const Genes *hypotheses, ptrdiff_t n_hypotheses, const ByteTable *table,
                               const Targets *targets) {
    if (BLOCK > 1 && table->n_rows <= BLOCK_ROWS / 2)
        score_vectors(hypotheses, n_hypotheses, table, BLOCK / 2, targets);
    else
        score_vectors(hypotheses, n_hypotheses, table, BLOCK, targets);
}
