package dev.deice.core.monitor.fleet;

import dev.deice.core.run.report.TableReport;
import dev.deice.core.runtime.Release;
import java.time.Clock;
import java.time.Instant;
import java.util.List;

/**
 * The report of a whole command or execution. Fields may be added, never renamed or removed.
 *
 * @param version deice's release
 * @param generatedAt an ISO instant
 */
public record FleetReport(
    String version, String generatedAt, FleetSummary summary, List<TableReport> tables) {
  /** {@code command} is the name of a command of the command line, such as {@code probe}. */
  public static FleetReport of(String command, List<TableReport> tables, Clock clock) {
    return of(FleetSummary.of(command, tables), tables, clock);
  }

  static FleetReport of(FleetSummary summary, List<TableReport> tables, Clock clock) {
    return new FleetReport(
        Release.VERSION, Instant.ofEpochMilli(clock.millis()).toString(), summary, tables);
  }
}
