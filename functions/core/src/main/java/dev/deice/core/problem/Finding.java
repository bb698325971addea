package dev.deice.core.problem;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonProperty;
import org.jspecify.annotations.Nullable;

/**
 * Something about a table that its owner should know.
 *
 * @param command a shell command that cures it. Only the command line knows the options for one
 */
public record Finding(
    Code code,
    Severity severity,
    String message,
    String remedy,
    @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable String command) {
  public Finding(Code code, Severity severity, String message, String remedy) {
    this(code, severity, message, remedy, null);
  }

  /** Names are stable: add new ones, never rename. */
  public enum Code {
    METADATA_BLOAT,
    METADATA_GROWTH,
    METADATA_KEPT_BY_ATHENA,
    FREQUENT_COMMITS,
    SNAPSHOTS_OVERDUE,
    MAINTENANCE_OVERDUE,
    WRITER_STOPPED,
    SMALL_FILES,
    SMALL_MANIFESTS,
    DELETED_ROWS,
    MANY_DELETE_FILES,
    DANGLING_DELETES,
    SORT_DECAY,
    ORPHAN_FILES,
    PLAN_REFUSED,
    SHORT_RETENTION,
    RETENTION_SHORTENED,
    PATTERN_UNMATCHED,
    DELETE_AFTER_COMMIT_SET,
    FLINK_HOLDS_EXPIRY,
    FLINK_FILES_HELD,
    PATH_MISMATCH,
    EXTERNAL_DATA_PATH,
    TABLE_DAMAGED,
    DUPLICATE_FILES,
    CLEANUP_FAILED,
    RUN_IN_PROGRESS,
    BUCKET_VERSIONING,
    LIFECYCLE_EXPIRY,
    LAKE_FORMATION,
    GLUE_OPTIMIZER,
    SERVICE_EXPIRY_OFF,
    NOT_CHECKED,
    WRONG_RECORDS,
    FOREIGN_FILES,
    INVENTORY_USED,
    INVENTORY_INCOMPLETE,
    NEIGHBOURS_NOT_CHECKED,
    TABLE_ADOPTED,
    TABLE_PROTECTED,
    UNDO_OBJECTS_ONLY,
    SNAPSHOT_LOG_GAP,
    WRITER_HOLDS_EXPIRY,
    REFS_EXPIRE,
    REFS_FORGOTTEN,
    STEP_OFF,
    LOSS_NOT_ACCEPTED,
    DELETE_COMMIT,
    TTL_INCOMPLETE,
    NATIVE_EXPIRY,
    VACUUM_SHORTENS_RETENTION,
    COMPACTION_INCOMPLETE,
    STATISTICS_INCOMPLETE,
    PROPERTY_IGNORED,
    SNAPSHOTS_DETACHED,
    WRITER_ROLLED_BACK,
    SCHEMA_NOT_ROLLED_BACK,
    ROLLBACK_RESUMED
  }

  public enum Severity {
    @JsonProperty("info")
    INFO,
    @JsonProperty("warning")
    WARNING,
    @JsonProperty("critical")
    CRITICAL;

    /** As metrics give it: 2 if critical, 1 for a warning, and otherwise 0. */
    public static int number(@Nullable Severity severity) {
      return severity == CRITICAL ? 2 : severity == WARNING ? 1 : 0;
    }
  }

  public static Finding info(Code code, String message, String remedy) {
    return new Finding(code, Severity.INFO, message, remedy);
  }

  public static Finding warning(Code code, String message, String remedy) {
    return new Finding(code, Severity.WARNING, message, remedy);
  }

  public static Finding critical(Code code, String message, String remedy) {
    return new Finding(code, Severity.CRITICAL, message, remedy);
  }

  @JsonProperty(value = "runbook", access = JsonProperty.Access.READ_ONLY)
  public String runbook() {
    return Problem.entry(code);
  }

  public Finding withCommand(@Nullable String line) {
    return new Finding(code, severity, message, remedy, line);
  }

  public Finding atMost(Severity limit) {
    return severity.compareTo(limit) > 0 ? new Finding(code, limit, message, remedy) : this;
  }

  /** Returns the later of two findings with one code, but joins messages on incomplete work. */
  public Finding followedBy(Finding later) {
    return (code == Code.COMPACTION_INCOMPLETE || code == Code.STATISTICS_INCOMPLETE)
            && !message.contains(later.message)
        ? new Finding(code, severity, message + " " + later.message, remedy)
        : later;
  }

  public static Finding damage(String message) {
    return critical(
        Code.TABLE_DAMAGED,
        message,
        "Stop anything else that deletes in the table's location, and then recover the table.");
  }
}
