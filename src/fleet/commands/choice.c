#include "fleet/commands/commands.h"

const struct option fleet_where_option = {
	.name = "where",
	.type = OPTION_LIST,
	.placeholder = "KEY=VALUE",
	.help = "only captures with this label; if repeated, with all of them",
};

struct error *choice_open(struct choice *choice, const struct arguments *arguments,
			  bool may_be_empty)
{
	struct name_list where = option_list(arguments, &fleet_where_option);
	TRY(client_open(&choice->client));
	TRY(captures_select(choice->client, where, &choice->captures));
	if (choice->captures.count || may_be_empty)
		return NULL;
	SCOPED(vec_free) struct buffer labels = { 0 };
	for (size_t i = 0; i < where.count; i++)
		buffer_join(&labels, " and ", where.items[i]);
	return where.count
		       ? error_new("%s has no capture with %s; `pdb fleet list` shows their labels",
				   client_address(choice->client), buffer_text(&labels))
		       : error_new("%s has no captures; `pdb fleet push` sends some",
				   client_address(choice->client));
}

void choice_close(struct choice *choice)
{
	captures_free(&choice->captures);
	client_close(choice->client);
}
