package dev.deice.cli.cron;

import java.util.Locale;

/** The metrics of the metrics file. Names are stable: add new ones, never rename. */
public enum Gauge {
  LAST_ATTEMPT_TIMESTAMP_SECONDS("When the command last ended."),
  LAST_SUCCESS_TIMESTAMP_SECONDS("When the command last ended with no failed table. 0 if never."),
  DURATION_SECONDS("How long the command took."),
  FAILED_TABLES("The tables that failed, were unfinished or were interrupted."),
  NOTIFICATION_FAILED("1 if a notice could not be posted or recorded."),

  PROBE_FAILED("1 if the table could not be probed, so that its other figures are older."),
  SEVERITY("The table's worst finding or error: 0 none, 1 warning, 2 critical."),
  FINDING_SEVERITY("A finding of the table: 1 warning, 2 critical."),
  SNAPSHOTS("The table's snapshots."),
  METADATA_BYTES("The metadata stored, referenced or not."),
  DATA_BYTES("The data and delete files stored, referenced or not."),
  WASTE_BYTES("The superseded metadata files or, with --reclaimable, all that a run would delete."),
  STORAGE_DOLLARS_PER_MONTH("The list price of the table in S3 Standard."),
  LIVE_DATA_FILES("The data files of the current snapshot."),
  LIVE_SMALL_FILES("The data files of the current snapshot that are under minFileSize."),
  LIVE_DELETE_FILES("The delete files of the current snapshot."),
  LAST_COMMIT_TIMESTAMP_SECONDS("When the newest snapshot was committed."),
  LAST_MAINTENANCE_TIMESTAMP_SECONDS("When a run last maintained the table."),

  RUN_FAILED("1 if the table's last run failed or was unfinished."),
  RUN_EXPIRED_SNAPSHOTS("The snapshots that the table's last run expired."),
  RUN_DELETED_FILES("The files that the table's last run deleted."),
  RUN_DELETED_BYTES("The size of the files that the table's last run deleted."),
  RUN_SNAPSHOTS("The table's snapshots after its last run."),
  RUN_METADATA_BYTES("The metadata stored after the table's last run.");

  static final String PREFIX = "deice_";

  private final String help;

  Gauge(String help) {
    this.help = help;
  }

  public String metricName() {
    return PREFIX + name().toLowerCase(Locale.ROOT);
  }

  String help() {
    return help;
  }
}
