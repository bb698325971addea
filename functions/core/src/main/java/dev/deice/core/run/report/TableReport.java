package dev.deice.core.run.report;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonProperty;
import dev.deice.core.catalog.TableName;
import dev.deice.core.engine.QueryRecord;
import dev.deice.core.engine.athena.PropertyChange;
import dev.deice.core.policy.Policy;
import dev.deice.core.problem.ErrorCode;
import dev.deice.core.problem.Finding;
import dev.deice.core.problem.Problem;
import dev.deice.core.recovery.history.History;
import dev.deice.core.recovery.recover.RecoverReport;
import dev.deice.core.recovery.rollback.RollbackReport;
import dev.deice.core.recovery.undo.UndoReport;
import dev.deice.core.recovery.undo.UndoWindow;
import dev.deice.core.run.preflight.PreflightCheck;
import dev.deice.core.runtime.RequestCounts;
import dev.deice.core.steps.erase.ErasureReceipt;
import dev.deice.core.table.figures.Measurement;
import dev.deice.core.table.figures.SizeFindings;
import dev.deice.core.table.figures.TableHealth;
import io.soabase.recordbuilder.core.RecordBuilder;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One table in a report. Fields may be added, never renamed or removed.
 *
 * @param location the table's folder; null if the table did not open
 */
@RecordBuilder
public record TableReport(
    String table,
    RunStatus status,
    @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable String location,
    @Nullable Measurement before,
    @Nullable Measurement after,
    List<Finding> findings,
    List<StepReport> steps,
    @Nullable Problem error,
    @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable Run run,
    @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable List<PreflightCheck> checks,
    @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable TableHealth health,
    @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable RequestCounts requests,
    @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable ErasureReceipt erasure,
    @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable History history,
    @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable UndoReport undo,
    @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable UndoWindow undoWindow,
    @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable RecoverReport recovery,
    @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable RollbackReport rollback,
    @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable Freshness freshness)
    implements TableReportBuilder.With {
  /** A report with nothing in it but the table's name and status. */
  public static TableReport of(String table, RunStatus status) {
    return TableReportBuilder.builder()
        .table(table)
        .status(status)
        .findings(List.of())
        .steps(List.of())
        .build();
  }

  /**
   * The fields that only {@code plan} and {@code run} report.
   *
   * @param auditTrail the folder that lists the files deleted or planned, if there were any
   */
  public record Run(
      String id,
      boolean dryRun,
      int rounds,
      long millis,
      Map<String, Policy.Value> policy,
      List<PropertyChange> propertyChanges,
      List<QueryRecord> queries,
      @Nullable String auditTrail) {}

  public static TableReport readOnly(
      TableName table,
      @Nullable Measurement before,
      List<Finding> findings,
      @Nullable Problem error,
      @Nullable List<PreflightCheck> checks) {
    RunStatus status = error == null ? RunStatus.OK : RunStatus.FAILED;
    return of(table.toString(), status)
        .withBefore(before)
        .withFindings(findings)
        .withError(error)
        .withChecks(checks);
  }

  /** Whether a schedule skipped the table, so that the figures are an earlier report's. */
  public boolean repeatsEarlier() {
    return freshness != null && freshness.skipped();
  }

  /** The worst of the error and the standing findings. Null if there is neither. */
  @JsonProperty(value = "severity", access = JsonProperty.Access.READ_ONLY)
  public Finding.@Nullable Severity severity() {
    return Stream.concat(
            standingFindings().stream().map(Finding::severity),
            Stream.ofNullable(error).map(TableReport::severityOf))
        .max(Comparator.naturalOrder())
        .orElse(null);
  }

  private static Finding.Severity severityOf(Problem error) {
    ErrorCode code = error.code();
    return code.isTransient() || code == ErrorCode.UNFINISHED || code == ErrorCode.ABORTED
        ? Finding.Severity.WARNING
        : Finding.Severity.CRITICAL;
  }

  /** The findings that hold now. A run's finding on sizes describes the table before the run. */
  public List<Finding> standingFindings() {
    if (run == null || after == null || after.metadataBytes() == null) {
      return findings;
    }
    Measurement now = after;
    Map<String, Policy.Value> policy = run.policy();
    return findings.stream()
        .flatMap(
            finding ->
                finding.code() == Finding.Code.METADATA_BLOAT
                    ? SizeFindings.of(now, new Policy(policy)).stream()
                    : Stream.of(finding))
        .toList();
  }

  /** The codes of the error and of the standing warnings and worse, the most severe first. */
  public List<String> alarms() {
    return Stream.concat(
            Stream.ofNullable(error).map(problem -> problem.code().name()),
            standingFindings().stream()
                .filter(finding -> finding.severity() != Finding.Severity.INFO)
                .sorted(Comparator.comparing(Finding::severity).reversed())
                .map(finding -> finding.code().name()))
        .distinct()
        .toList();
  }

  /** The last measurement: after a run, or else the only one. */
  public Optional<Measurement> latest() {
    return Optional.ofNullable(after == null ? before : after);
  }

  /** Everything in the table's folders, referenced or not. Empty if they were not listed. */
  public Optional<Long> storedBytes() {
    return latest().map(Measurement::storedBytes);
  }

  /** See {@link TableHealth#wasteBytes}. Only a probe measures it. */
  public Optional<Long> wasteBytes() {
    return Optional.ofNullable(health).map(TableHealth::wasteBytes);
  }

  public static TableReport failed(TableName table, Problem error) {
    return readOnly(table, null, List.of(), error, null);
  }
}
