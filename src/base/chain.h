/*
 * The kernel makes a user call chain by following frame pointers, whether or not the code keeps
 * them. Stacks are stored as recorded. Each location in such a chain carries these flags, by which
 * query/repair.c and the SQL view `frames` show only what is true of it.
 */
#pragma once

/* The numbers are stored in the database. */
enum chain_flags {
	/* How it was recorded. These share a byte with enum frame_flags. */
	CHAIN_LEAF = 1 << 3,          /* the innermost user frame */
	CHAIN_CALLER = 1 << 4,        /* any other */
	CHAIN_LINK_REGISTER = 1 << 5, /* the leaf's caller only if that has CHAIN_RETURNS_TO_LINK */
	CHAIN_ADJUSTED = 1 << 6,      /* simpleperf moved it back into the instruction before */
	CHAIN_PROBE = 1 << 7,         /* a leaf at a uprobe */
	CHAIN_RECORDED = 0xf8,

	/* What the code shows. */
	CHAIN_CHECKED = 1 << 8,
	CHAIN_NO_BINARY = 1 << 9,
	CHAIN_UNMAPPED = 1 << 10,        /* junk, if the frame below it kept no record */
	CHAIN_NO_CALL = 1 << 11,         /* no return address, so all from here up is junk */
	CHAIN_NO_FRAME = 1 << 12,        /* the next frame up is not its caller */
	CHAIN_RETURNS_TO_LINK = 1 << 13, /* its caller is still in the link register */
	CHAIN_FIRST = 1 << 14,           /* it starts a stack, so all above it is junk */
	CHAIN_INJECTED = 1 << 15,        /* the next frame up was interrupted, and made no call */
	CHAIN_CALLS_OWN = 1 << 16,       /* the call before it stays in its binary */
	CHAIN_MAY_BE_STALE = 1 << 17,    /* junk, unless the frame below it kept a record */
	CHAIN_PLANTED = 1 << 18,         /* a true return address, though no call precedes it */

	/* On the two locations that stand for what is not known. */
	CHAIN_MARKS_CUT = 1 << 19,
	CHAIN_MARKS_GAP = 1 << 20,
};
