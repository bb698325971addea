package dev.deice.cli.cron;

import io.prometheus.metrics.model.snapshots.Labels;
import org.jspecify.annotations.Nullable;

/**
 * One time series. A probe and a run have none in common, because node_exporter refuses a series
 * that is in two files.
 */
record Series(Gauge gauge, Labels labels) {
  static final String COMMAND = "command";
  static final String TABLE = "table";

  /** The command that writes this series. */
  String command() {
    String label = labels.get(COMMAND);
    return label != null ? label : gauge.name().startsWith("RUN_") ? "run" : "probe";
  }

  /** Null for a series about the whole command. */
  @Nullable String table() {
    return labels.get(TABLE);
  }
}
