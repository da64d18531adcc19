#include "cli/browse/rescue.h"

#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <termios.h>
#include <unistd.h>

/* Global, because a signal handler has no other way to know. */
static struct {
	struct termios modes;
	struct sigaction actions[NSIG];
	char farewell[256];
	volatile sig_atomic_t is_armed;
} rescue;

static bool ends_process(int number)
{
	static const int others[] = { SIGKILL, SIGSTOP, SIGTSTP, SIGTTIN, SIGTTOU,
				      SIGCONT, SIGCHLD, SIGURG,  SIGWINCH };
	for (size_t i = 0; i < sizeof(others) / sizeof(*others); i++) {
		if (number == others[i])
			return false;
	}
	return rescue.actions[number].sa_handler != SIG_IGN;
}

static void give_back(void)
{
	if (!rescue.is_armed)
		return;
	rescue.is_armed = false;
	if (write(STDOUT_FILENO, rescue.farewell, strlen(rescue.farewell)) >= 0)
		tcsetattr(STDIN_FILENO, TCSAFLUSH, &rescue.modes);
}

static void give_back_and_die(int number)
{
	give_back();
	sigaction(number, &rescue.actions[number], NULL);
	raise(number);
}

void rescue_remember(void)
{
	tcgetattr(STDIN_FILENO, &rescue.modes);
	for (int number = 1; number < NSIG; number++)
		sigaction(number, NULL, &rescue.actions[number]);
}

void rescue_arm(const char *farewell)
{
	snprintf(rescue.farewell, sizeof(rescue.farewell), "%s", farewell);
	rescue.is_armed = true;
	atexit(give_back);
	for (int number = 1; number < NSIG; number++) {
		if (ends_process(number))
			sigaction(number, &(struct sigaction){ .sa_handler = give_back_and_die },
				  NULL);
	}
}

void rescue_disarm(void)
{
	rescue.is_armed = false;
	for (int number = 1; number < NSIG; number++)
		sigaction(number, &rescue.actions[number], NULL);
}
