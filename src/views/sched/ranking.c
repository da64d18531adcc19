#include "views/sched/ranking.h"

int piece_compare_times(const void *left, const void *right)
{
	const struct ranked_piece *a = left, *b = right;
	if (a->run != b->run)
		return COMPARE(a->run, b->run);
	return a->is.start != b->is.start ? COMPARE(a->is.start, b->is.start)
					  : COMPARE(a->is.life, b->is.life);
}

int piece_compare_lengths(const void *left, const void *right)
{
	const struct ranked_piece *a = left, *b = right;
	int order = COMPARE(b->is.end - b->is.start, a->is.end - a->is.start);
	return order ? order : piece_compare_times(a, b);
}

void piece_ranking_settle(struct piece_ranking *ranking)
{
	vec_sort(&ranking->pieces, ranking->compare);
	ranking->is_full = ranking->pieces.count >= ranking->limit;
	ranking->pieces.count = MIN(ranking->pieces.count, ranking->limit);
}

void piece_ranking_offer(struct piece_ranking *ranking, const struct state_piece *piece)
{
	if (piece->start == piece->end || !ranking->limit)
		return;
	struct ranked_piece ranked = { .is = *piece->interval, .run = piece->run };
	ranked.is.start = piece->start;
	ranked.is.end = piece->end;
	ranking->offered++;
	if (ranking->is_full &&
	    ranking->compare(&ranked, &ranking->pieces.items[ranking->limit - 1]) > 0)
		return;
	vec_push(&ranking->pieces, ranked);
	if (ranking->pieces.count / 2 >= ranking->limit)
		piece_ranking_settle(ranking);
}
