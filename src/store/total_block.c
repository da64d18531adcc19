#include "store/total_block.h"

#include "store/packing.h"

static struct total expected_total(const struct total_context *context, double samples)
{
	double weight = samples * context->mean_weight;
	return (struct total){ .thread = context->thread,
			       .stack = context->stack,
			       .samples = samples,
			       .weight = weight,
			       .weight_squares = weight * context->mean_weight };
}

static void remember(struct total_context *context, const struct total *total)
{
	context->thread = total->thread;
	context->mean_weight = total->samples != 0 ? total->weight / total->samples : 0;
}

void total_pack(struct buffer *block, struct total_context *context, const struct total *total)
{
	struct total expected = expected_total(context, total->samples);
	bool differs = total->thread != expected.thread || total->weight != expected.weight ||
		       total->weight_squares != expected.weight_squares;
	buffer_append_uleb(block, (uint64_t)(total->stack - context->stack) << 1 | differs);
	pack_amount(block, total->samples);
	context->stack = total->stack;
	if (!differs)
		return;
	buffer_append_uleb(block, total->thread);
	pack_amount(block, total->weight);
	pack_amount(block, total->weight_squares);
	remember(context, total);
}

struct total total_unpack(struct cursor *block, struct total_context *context)
{
	uint64_t head = cursor_uleb(block);
	context->stack = (uint32_t)MIN(context->stack + (head >> 1), UINT32_MAX);
	struct total total = expected_total(context, unpack_amount(block));
	if (!(head & 1))
		return total;
	total.thread = unpack_id(block);
	total.weight = unpack_amount(block);
	total.weight_squares = unpack_amount(block);
	remember(context, &total);
	return total;
}
