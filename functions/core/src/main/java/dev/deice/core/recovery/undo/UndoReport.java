package dev.deice.core.recovery.undo;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.deice.core.storage.FileTotals;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The report of {@code deice undo}: what came back, or without {@code --apply} what would.
 *
 * @param files the objects restored
 * @param otherFiles those of them that something else deleted, and that the snapshots need
 * @param storedFiles how many of the files in the trail were in storage already
 * @param oldest when the oldest of the snapshots was committed
 * @param logEntries how many entries the snapshot log gains, to begin at {@code timeTravelSince}
 * @param lostCounts how much of each kind stays lost; {@code lost} has the first hundred of each
 */
public record UndoReport(
    String run,
    String auditTrail,
    boolean applied,
    FileTotals files,
    FileTotals otherFiles,
    long storedFiles,
    int snapshots,
    @Nullable String oldest,
    @Nullable String newest,
    List<String> refs,
    int statistics,
    int logEntries,
    @Nullable String timeTravelSince,
    @Nullable String protectedUntil,
    Map<Kind, Long> lostCounts,
    List<Lost> lost) {
  public boolean bringsBackAnything() {
    return files.files() > 0
        || snapshots > 0
        || !refs.isEmpty()
        || statistics > 0
        || logEntries > 0;
  }

  /** {@code name} is a location, a snapshot's id or a ref's name. */
  public record Lost(Kind kind, String name, String why) {}

  public enum Kind {
    @JsonProperty("snapshot")
    SNAPSHOT,
    @JsonProperty("ref")
    REF,
    @JsonProperty("statistics")
    STATISTICS,
    @JsonProperty("file")
    FILE
  }
}
