#pragma once

/*
 * Opens up `fd`, a private file that is about to be renamed to `path`. It gets the permissions of
 * the file that it replaces, or those of any new file there, less whatever would let someone read
 * it who cannot read all of the read set. What the file system refuses leaves it more private.
 */
void permissions_grant(int fd, const char *path);
