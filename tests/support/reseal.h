#pragma once

#include "store/sql.h"

/* Makes an edited database's checksums right again, as an attacker could, so that a test reaches
 * the checks behind them. It passes over any table that it cannot read. */
void reseal_database(sqlite3 *sql);
