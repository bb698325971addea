package dev.deice.cli.terminal;

import dev.deice.core.problem.ErrorCode;
import dev.deice.core.problem.Finding;
import dev.deice.core.problem.Problem;
import dev.deice.core.recovery.recover.RecoverReport;
import dev.deice.core.run.report.RunStatus;
import dev.deice.core.run.report.TableReport;

/** One word for a table's health and for how its command ended. The worst comes first. */
enum Condition {
  DAMAGED,
  FAILED,
  CRITICAL,
  UNFINISHED,
  WARNING,
  INTERRUPTED,
  SKIPPED,
  /** Like the next two, this stands for {@link #OK} where the command does not look for damage. */
  READY,
  NO_WARNINGS,
  DONE,
  OK;

  static Condition of(TableReport table) {
    Problem error = table.error();
    ErrorCode code = error == null ? null : error.code();
    RecoverReport recovery = table.recovery();
    if (code == ErrorCode.TABLE_DAMAGED
        || (recovery != null && !recovery.applied() && !recovery.cures().isEmpty())
        || table.findings().stream().anyMatch(each -> each.code() == Finding.Code.TABLE_DAMAGED)) {
      return DAMAGED;
    }
    if (table.status() == RunStatus.FAILED) {
      return code == ErrorCode.ABORTED ? INTERRUPTED : FAILED;
    }
    Finding.Severity severity = table.severity();
    if (severity == Finding.Severity.CRITICAL) {
      return CRITICAL;
    }
    return switch (table.status()) {
      case UNFINISHED -> UNFINISHED;
      case SKIPPED -> SKIPPED;
      case OK, FAILED -> severity == Finding.Severity.WARNING ? WARNING : well(table);
    };
  }

  private static Condition well(TableReport table) {
    if (table.checks() != null) {
      return READY;
    }
    if (ReportText.isMetadataOnly(table)
        || ReportText.reusesListing(table)
        || ReportText.isPlan(table)) {
      return NO_WARNINGS;
    }
    // A run reads only the manifests that its deletions depend on.
    return table.run() != null ? DONE : OK;
  }
}
