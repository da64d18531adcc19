/* Keeps the first few of many pieces of thread states. */
#pragma once

#include "views/sched/state_scan.h"

struct ranked_piece {
	struct thread_interval is; /* cut to the piece */
	uint32_t run;
};

/* Set `limit` and `compare`, and leave the rest zero. Release it with vec_free(&pieces). */
struct piece_ranking {
	VEC(struct ranked_piece) pieces;
	size_t limit;
	int (*compare)(const void *left, const void *right);
	size_t offered;
	bool is_full; /* the first `limit` pieces are in order */
};

/* The orders: run by run and then by time, and longest first. */
int piece_compare_times(const void *left, const void *right);
int piece_compare_lengths(const void *left, const void *right);

void piece_ranking_offer(struct piece_ranking *ranking, const struct state_piece *piece);
/* Leaves at most `limit` pieces, in order. */
void piece_ranking_settle(struct piece_ranking *ranking);
