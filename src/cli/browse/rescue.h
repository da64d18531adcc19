/* Puts the terminal back as it was when a signal or exit() ends the process. ncurses does that for
 * two signals only, and not safely. */
#pragma once

/* Notes the terminal's modes and the signals' actions, before ncurses changes either. */
void rescue_remember(void);
/* `farewell` is what to write to the terminal at the end. It is copied. */
void rescue_arm(const char *farewell);
void rescue_disarm(void);
