/* The commands of pdb-fleet, and what they share. */
#pragma once

#include "cli/arguments.h"
#include "fleet/capture.h"

extern const struct command fleet_init_command, fleet_push_command, fleet_list_command,
	fleet_pull_command, fleet_top_command, fleet_trend_command;

extern const struct option fleet_where_option;

/* All zeroes is empty. */
struct choice {
	struct client *client;
	struct captures captures;
};

/* Connects, and lists the captures that --where keeps. Unless `may_be_empty`, none is an error. */
struct error *choice_open(struct choice *choice, const struct arguments *arguments,
			  bool may_be_empty);
void choice_close(struct choice *choice);
