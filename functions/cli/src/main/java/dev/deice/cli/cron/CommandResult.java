package dev.deice.cli.cron;

import dev.deice.core.problem.ErrorCode;
import dev.deice.core.run.report.RunStatus;
import dev.deice.core.run.report.TableReport;
import java.time.Instant;
import java.util.List;

/**
 * How one probe or run ended.
 *
 * @param listed false if it failed before it knew its tables, so that a report may be a pattern's
 */
public record CommandResult(
    boolean probe, List<TableReport> reports, boolean listed, Instant started, Instant ended) {
  String command() {
    return probe ? "probe" : "run";
  }

  /** Whether nothing was learnt of the table: another run held it, or a signal came first. */
  static boolean isUnknown(TableReport report) {
    return report.status() == RunStatus.SKIPPED || failedWith(report, ErrorCode.ABORTED);
  }

  static boolean failedWith(TableReport report, ErrorCode code) {
    return report.error() != null && report.error().code() == code;
  }

  static boolean failed(TableReport report) {
    return report.status() == RunStatus.FAILED || report.status() == RunStatus.UNFINISHED;
  }
}
