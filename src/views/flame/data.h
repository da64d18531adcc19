/* What a flame graph's script works from: the whole tree, and not only the frames drawn. */
#pragma once

#include "views/flame/flame.h"

/* Appends the elements that tree.js reads. A diff's frames lighter than `least_described`
 * count in searches, but get no tooltip and so are never drawn. */
void flame_put_data(struct buffer *out, const struct flame *flame, double least_described);
