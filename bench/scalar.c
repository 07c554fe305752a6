/* Scoring one example at a time. An example is a word with one bit set per feature, and a rule is the word of
 * the values that it forbids. */
#include <stdint.h>

/* Stops at the first rule that matches. */
void score_early(const uint64_t *examples, const uint8_t *labels, long n_rows, const uint64_t *rules,
                 long n_hypotheses, long n_rules, int64_t *right) {
    for (long h = 0; h < n_hypotheses; h++, rules += n_rules) {
        int64_t n_right = 0;
        for (long row = 0; row < n_rows; row++) {
            long r = 0;
            while (r < n_rules && (examples[row] & rules[r])) r++;
            n_right += (r < n_rules) == labels[row];
        }
        right[h] = n_right;
    }
}

/* Tries every rule, so that no branch is mispredicted. */
void score_branchless(const uint64_t *examples, const uint8_t *labels, long n_rows, const uint64_t *rules,
                      long n_hypotheses, long n_rules, int64_t *right) {
    for (long h = 0; h < n_hypotheses; h++, rules += n_rules) {
        int64_t n_right = 0;
        for (long row = 0; row < n_rows; row++) {
            int matches = 0;
            for (long r = 0; r < n_rules; r++) matches |= !(examples[row] & rules[r]);
            n_right += matches == labels[row];
        }
        right[h] = n_right;
    }
}
