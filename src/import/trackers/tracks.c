#include "import/trackers/tracks.h"

void tracks_free(struct tracks *tracks)
{
	vec_each(track, &tracks->all) {
		vec_free(&(*track)->timeline.closed);
		free(*track);
	}
	vec_free(&tracks->all);
	idmap_free(&tracks->by_tid);
	idmap_free(&tracks->by_kernel_tid);
}

static struct track *at(const struct tracks *tracks, uint32_t id)
{
	return tracks->all.items[id - 1];
}

static uint32_t add_track(struct tracks *tracks)
{
	struct track *track = xmalloc(sizeof(*track));
	*track = (struct track){
		.pid = NO_ID, .tid = NO_ID, .named.kernel_tid = NO_ID, .timeline.open.is.cpu = NO_ID
	};
	vec_push(&tracks->all, track);
	return (uint32_t)tracks->all.count;
}

/* Until a namespace shows, a thread that is not known by one id is sought by the other. */
static uint32_t find_or_add(struct tracks *tracks, struct idmap *own, const struct idmap *other,
			    int32_t key)
{
	uint32_t id = idmap_get(own, (uint32_t)key, 0);
	if (id)
		return id;
	id = tracks->in_namespace ? 0 : idmap_get(other, (uint32_t)key, 0);
	id = id ? id : add_track(tracks);
	*(own == &tracks->by_tid ? &at(tracks, id)->tid : &at(tracks, id)->named.kernel_tid) = key;
	return *idmap_at(own, (uint32_t)key, 0) = id;
}

static uint32_t id_by_kernel_tid(struct tracks *tracks, int32_t kernel_tid)
{
	return find_or_add(tracks, &tracks->by_kernel_tid, &tracks->by_tid, kernel_tid);
}

struct track *tracks_of_named(struct tracks *tracks, const struct named_task *task)
{
	if (task->kernel_tid <= 0)
		return NULL;
	struct track *track = at(tracks, id_by_kernel_tid(tracks, task->kernel_tid));
	track->named = *task;
	return track;
}

void tracks_tell_creator(struct tracks *tracks, const struct track *track)
{
	uint32_t id = idmap_get(&tracks->by_tid, (uint32_t)track->creator_tid, 0);
	if (id && at(tracks, id)->timeline.open.is.state == THREAD_SLEEPING)
		at(tracks, id)->timeline.open.is.waker = track->timeline.thread;
}

void tracks_retire(struct tracks *tracks, const struct track *track)
{
	idmap_remove(&tracks->by_tid, (uint32_t)track->tid, 0);
	idmap_remove(&tracks->by_kernel_tid, (uint32_t)track->named.kernel_tid, 0);
}

/* Puts the first wakeup of `named` before the first switch record of `own`. */
static void take_first_wakeup(struct timeline *own, struct timeline *named)
{
	struct draft_interval *first = timeline_at(own, 0);
	const struct draft_interval *before = timeline_at(named, 0);
	bool is_new = before->is.state == THREAD_RUNNABLE;
	int64_t time = is_new ? before->is.start : before->is.end;
	if (own->has_been_drained || named->has_been_drained ||
	    (!is_new && before->is.ending < WOKEN_BY_THREAD) || time < first->is.start ||
	    time > first->is.end)
		return;
	bool was_unknown = first->is.state == THREAD_UNKNOWN;
	first->is.start = time;
	first->is.state = THREAD_RUNNABLE;
	first->is.cpu = timeline_at(own, 1)->is.cpu;
	if (is_new || !was_unknown)
		return;
	vec_push(&own->closed, *before);
	memmove(own->closed.items + 1, own->closed.items,
		(own->closed.count - 1) * sizeof(*before));
	own->closed.items[0] = *before;
}

/* Two tracks turn out to be one thread. The one that has its switches is kept. */
static uint32_t merge(struct tracks *tracks, uint32_t own_id, uint32_t named_id)
{
	struct track *own = at(tracks, own_id), *named = at(tracks, named_id);
	bool keeps_own = own->timeline.has_been_drained ||
			 timeline_at(&own->timeline, 0)->is.ending == ENDED_SWITCH_IN ||
			 own->timeline.closed.count > 1;
	struct track *dropped = keeps_own ? named : own;
	if (keeps_own) {
		take_first_wakeup(&own->timeline, &named->timeline);
	} else if (timeline_at(&own->timeline, 0)->is.state == THREAD_RUNNABLE &&
		   timeline_at(&named->timeline, 0)->is.state == THREAD_UNKNOWN) {
		/* The thread did not exist before its fork. */
		struct draft_interval *first = timeline_at(&named->timeline, 0);
		first->is.start = MIN(timeline_at(&own->timeline, 0)->is.start, first->is.end);
	}
	vec_free(&dropped->timeline.closed);
	dropped->is_over = dropped->was_merged = true;
	return keeps_own ? own_id : named_id;
}

static uint32_t id_by_both(struct tracks *tracks, int32_t tid, int32_t kernel_tid)
{
	uint32_t own = idmap_get(&tracks->by_tid, (uint32_t)tid, 0);
	if (own && at(tracks, own)->named.kernel_tid == kernel_tid)
		return own;
	tracks->in_namespace |= tid != kernel_tid;
	uint32_t named = idmap_get(&tracks->by_kernel_tid, (uint32_t)kernel_tid, 0);
	/* An id that belonged with another has been given to a new thread. */
	if (own && at(tracks, own)->named.kernel_tid != NO_ID) {
		at(tracks, own)->has_exited = true;
		tracks_retire(tracks, at(tracks, own));
		own = 0;
	}
	if (named && at(tracks, named)->tid != NO_ID) {
		at(tracks, named)->has_exited = true;
		tracks_retire(tracks, at(tracks, named));
		named = 0;
	}
	uint32_t id = own && named   ? merge(tracks, own, named)
		      : own || named ? own + named
				     : add_track(tracks);
	at(tracks, id)->tid = tid;
	at(tracks, id)->named.kernel_tid = kernel_tid;
	*idmap_at(&tracks->by_tid, (uint32_t)tid, 0) = id;
	return *idmap_at(&tracks->by_kernel_tid, (uint32_t)kernel_tid, 0) = id;
}

struct track *tracks_of_record(struct tracks *tracks, int32_t tid, int32_t kernel_tid)
{
	/* A thread outside the namespace has the tid 0, and one that is being reaped has none. */
	if (tid <= 0) {
		tracks->in_namespace |= tid == 0 && kernel_tid > 0;
		return kernel_tid > 0 ? at(tracks, id_by_kernel_tid(tracks, kernel_tid)) : NULL;
	}
	return at(tracks, kernel_tid > 0 ? id_by_both(tracks, tid, kernel_tid)
					 : find_or_add(tracks, &tracks->by_tid,
						       &tracks->by_kernel_tid, tid));
}
