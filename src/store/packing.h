/* The kinds of number in the blocks of totals, and of format 1's samples. All are made of LEB128
 * numbers. */
#pragma once

#include "base/buffer.h"
#include "base/cursor.h"

/* An amount is twice its value if that is whole, and otherwise this and the bits of a double. */
#define AMOUNT_IS_DOUBLE 1

static inline void pack_amount(struct buffer *block, double amount)
{
	uint64_t number = amount >= 0 && amount < 0x1p62 ? (uint64_t)amount : 0;
	if ((double)number == amount) {
		buffer_append_uleb(block, number << 1);
		return;
	}
	memcpy(&number, &amount, sizeof(number));
	buffer_append_uleb(block, AMOUNT_IS_DOUBLE);
	buffer_append_uleb(block, number);
}

static inline double unpack_amount(struct cursor *block)
{
	uint64_t number = cursor_uleb(block);
	if (number != AMOUNT_IS_DOUBLE)
		return (double)(int64_t)(number >> 1);
	double amount;
	number = cursor_uleb(block);
	memcpy(&amount, &number, sizeof(amount));
	return amount;
}

/* One that is too large must not wrap round to a valid one. */
static inline uint32_t unpack_id(struct cursor *block)
{
	uint64_t number = cursor_uleb(block);
	return (uint32_t)MIN(number, UINT32_MAX);
}
