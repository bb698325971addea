/** Writes words for a POSIX shell, with variables in place of secrets. */
@NullMarked
package dev.deice.cli.shell;

import org.jspecify.annotations.NullMarked;
