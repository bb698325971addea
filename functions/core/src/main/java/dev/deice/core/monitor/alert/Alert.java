package dev.deice.core.monitor.alert;

import dev.deice.core.problem.Finding;
import dev.deice.core.problem.Problem;
import org.jspecify.annotations.Nullable;

/**
 * One problem with one table, to be sent in a notification.
 *
 * @param code a finding code, an error code or {@link #OVERDUE}
 * @param remedy null if the message includes it
 * @param repair what deice is doing about a critical finding
 * @param command what to paste into a shell, if the command line found the problem
 */
public record Alert(
    String table,
    String code,
    Level level,
    String message,
    @Nullable String remedy,
    @Nullable String repair,
    @Nullable String command) {
  public static final String OVERDUE = Finding.Code.MAINTENANCE_OVERDUE.name();

  /** In rising order. An alert is sent when its level is higher than at the last probe. */
  public enum Level {
    WARNING,
    CRITICAL,
    /** Still critical after a repair. */
    ESCALATED
  }

  public static Alert of(String table, Problem error) {
    Level level = error.code().isTransient() ? Level.WARNING : Level.CRITICAL;
    return new Alert(
        table, error.code().name(), level, error.message(), null, null, error.command());
  }
}
