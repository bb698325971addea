/** Reports on a command that nobody watches: Prometheus metrics, a webhook and stderr. */
@NullMarked
package dev.deice.cli.cron;

import org.jspecify.annotations.NullMarked;
