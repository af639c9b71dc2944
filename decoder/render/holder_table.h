// Who holds a device's memory, as rows of text.
#pragma once

#include "decoder/render/page.h"

// With `account`, the rest of the device gets rows too.
void print_holders(struct page *page, const struct subject *subject,
                   const struct gt_snapshot *snapshot, const struct device_account *account);
// "1,024", or "<1"
const char *mebibytes(uint64_t bytes);
// Only the rows, without what pools keep idle. Shares are of `whole`.
void print_holders_in_use(struct page *page, const struct subject *subject,
                          const struct gt_snapshot *snapshot, uint64_t whole);
void holder_row(struct page *page, uint64_t bytes, uint64_t whole, const char *role,
                const char *detail);
