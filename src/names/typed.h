/* Whether what somebody typed or pasted means a function. */
#pragma once

#define NAME_ELLIPSIS "…"

/* From the worst fit to the best. */
enum name_fit {
	FIT_NONE,
	FIT_PART,   /* it is somewhere in the name */
	FIT_ENDING, /* the last parts of a form; or a form that was cut at an ellipsis */
	FIT_FORM,   /* a form that pdb may show, or the name in another tier or build */
	FIT_FULL,
};

/* `file` is as it is for shown_names_choose(). */
enum name_fit name_fit_of(const char *typed, const char *full, const char *file);
