#include "ledger/growth.h"

#include <stdlib.h>

enum { WORD_BITS = 64 };
enum { WORDS_AN_ENTRY = 8 }; // passing over an empty word is that much quicker than a look

bool gt_rounds_reserve(struct gt_rounds *rounds, size_t accounts) {
    for (; rounds->growth_count < accounts; rounds->growth_count++) {
        if (!gt_array_grow(&rounds->growths, rounds->growth_count, sizeof *rounds->growths))
            return false;
        rounds->growths[rounds->growth_count] = (struct gt_growth){.account = rounds->growth_count};
    }
    return true;
}

static void begin_anew(struct gt_growth *growth, const struct gt_account *account) {
    uint64_t gained = growth->rises > 1 ? growth->bytes - growth->base : 0;
    *growth = (struct gt_growth){.account = growth->account,
                                 .bytes = account->live,
                                 .blocks = account->count,
                                 .base = account->live,
                                 .falls = growth->falls + (growth->rises > 0),
                                 .given_back = GT_MAX(growth->given_back, gained)};
}

// A pile may shrink a little, as when its newest block is smaller than the one before.
static bool has_fallen(const struct gt_growth *growth, const struct gt_account *account) {
    uint64_t slack = growth->rises_in_blocks > 1 ? (growth->bytes - growth->base) / 2 : 0;
    return account->live < growth->bytes - slack;
}

// A result that is replaced in each round grows with a longer input, and that is no rise.
static void compare(const struct gt_rounds *rounds, struct gt_growth *growth,
                    const struct gt_account *account) {
    bool has_more_blocks = account->count > growth->blocks;
    bool is_pile = growth->rises_in_blocks > 1;
    bool has_grown = account->live > growth->bytes;
    bool follows_input = has_grown && !has_more_blocks && !is_pile && rounds->input_before &&
                         rounds->input > rounds->input_before;
    if (rounds->count == 1 || follows_input || has_fallen(growth, account)) {
        begin_anew(growth, account);
    } else if (has_grown && (has_more_blocks || !is_pile)) {
        if (!growth->rises++)
            growth->first_round = rounds->count;
        growth->rises_in_blocks += has_more_blocks;
        growth->last_round = rounds->count;
        growth->bytes = account->live;
        growth->blocks = account->count;
    }
}

static bool look_at_changes(struct gt_rounds *rounds, struct gt_accounts *accounts,
                            bool is_new_round) {
    if (!gt_rounds_reserve(rounds, accounts->count))
        return false;
    accounts->entries_scanned += accounts->count / WORD_BITS / WORDS_AN_ENTRY;
    for (size_t word = 0; word * WORD_BITS < accounts->count; word++) {
        for (uint64_t bits = accounts->changed[word]; bits; bits &= bits - 1) {
            size_t index = word * WORD_BITS + (size_t)__builtin_ctzll(bits);
            struct gt_growth *growth = &rounds->growths[index];
            const struct gt_account *account = &accounts->items[index];
            accounts->entries_scanned++;
            if (is_new_round)
                compare(rounds, growth, account);
            else if (growth->rises_in_blocks > 1 && has_fallen(growth, account))
                begin_anew(growth, account);
        }
        if (is_new_round)
            accounts->changed[word] = 0;
    }
    return true;
}

bool gt_rounds_begin(struct gt_rounds *rounds, struct gt_accounts *accounts, uint64_t input) {
    bool has_room = true;
    if (!rounds->count || accounts->work != rounds->work) {
        rounds->count++;
        rounds->work = accounts->work;
        has_room = look_at_changes(rounds, accounts, true);
        rounds->input_before = rounds->input;
    }
    rounds->input = input;
    return has_room;
}

bool gt_rounds_notice_falls(struct gt_rounds *rounds, struct gt_accounts *accounts) {
    return look_at_changes(rounds, accounts, false);
}

void gt_rounds_deinit(struct gt_rounds *rounds) {
    free(rounds->growths);
    *rounds = (struct gt_rounds){0};
}
