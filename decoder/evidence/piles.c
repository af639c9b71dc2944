#include "decoder/evidence/piles.h"

// Every loop keeps one result until the next replaces it, so one rise says nothing.
enum { RISES_BEFORE_FAILURE = 2, FEWEST_RISES = 3, RISES_BEYOND_CHANCE = 8, ROUNDS_OF_GRACE = 2 };

bool keeps_growing(const struct pile *pile, uint64_t rounds, bool ran_out) {
    uint64_t fewest = ran_out ? RISES_BEFORE_FAILURE : FEWEST_RISES;
    // A result whose size varies is larger than the last a few times in a row, by chance.
    bool is_one_block = pile->rises_in_blocks < 2;
    if (is_one_block && (pile->falls || !ran_out))
        fewest = RISES_BEYOND_CHANCE;
    if (pile->rises < fewest || pile->bytes / 2 < pile->given_back)
        return false;
    uint64_t span = minus(pile->last_round, pile->first_round);
    uint64_t pace = (span + pile->rises - 2) / (pile->rises - 1); // rounded up
    // With so few rises, it takes only one step without to show that it has levelled off.
    uint64_t grace = pile->rises < RISES_BEYOND_CHANCE ? minus(pace, 1) : ROUNDS_OF_GRACE * pace;
    bool is_much_of_the_run = span + pace >= rounds / 4;
    return minus(rounds, pile->last_round) <= grace && (ran_out || is_much_of_the_run);
}

static void add_to(struct pile *pile, const struct gt_growth *growth) {
    pile->first_round =
        pile->accounts.count ? GT_MIN(pile->first_round, growth->first_round) : growth->first_round;
    pile->last_round = GT_MAX(pile->last_round, growth->last_round);
    uint64_t rounds = minus(pile->last_round, pile->first_round) + 1;
    PUSH(pile->accounts, growth->account);
    pile->bytes += minus(growth->bytes, growth->base);
    pile->rises = GT_MIN(pile->rises + growth->rises, rounds);
    pile->rises_in_blocks = GT_MIN(pile->rises_in_blocks + growth->rises_in_blocks, rounds);
    pile->falls = GT_MAX(pile->falls, growth->falls);
    pile->given_back = GT_MAX(pile->given_back, growth->given_back);
}

// A queue lets the old blocks go as new ones come, so its members are the family's latest.
static bool keeps_the_old(const struct gt_accounts *accounts, const struct family *family,
                          const struct pile *pile) {
    uint64_t first = UINT64_MAX;
    uint64_t last = 0;
    EACH(account, pile->accounts) {
        first = GT_MIN(first, accounts->items[*account].first_work);
        last = GT_MAX(last, accounts->items[*account].first_work);
    }
    return pile->accounts.count == 1 || minus(first, family->first_work) <= (last - first) / 4;
}

pile_list piles_in(struct attribution *attribution, const struct families *families,
                   const struct ledger_copy *ledger, bool ran_out) {
    const struct gt_accounts *accounts = accounts_of(attribution->process);
    pile_list all = {0};
    struct index positions = {0}; // by family
    for (size_t i = 0; i < ledger->growth_count; i++) {
        const struct gt_growth *growth = &ledger->growths[i];
        const struct family *family = family_of(families, growth->account);
        if (!can_leak(&accounts->items[growth->account]))
            continue;
        uint64_t position = family ? index_get(&positions, (uintptr_t)family) : 0;
        if (!position) {
            PUSH(all, (struct pile){0});
            position = all.count;
        }
        if (family)
            index_put(&positions, (uintptr_t)family, position);
        add_to(&all.items[position - 1], growth);
    }
    pile_list growing = {0};
    EACH(pile, all)
        if (keeps_growing(pile, ledger->rounds, ran_out) &&
            keeps_the_old(accounts, family_of(families, pile->accounts.items[0]), pile))
            PUSH(growing, *pile);
    return growing;
}
