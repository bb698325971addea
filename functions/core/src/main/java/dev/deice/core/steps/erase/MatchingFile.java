package dev.deice.core.steps.erase;

import com.fasterxml.jackson.annotation.JsonProperty;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A stored object that holds matching rows or their values, or that could not be read.
 *
 * @param versionId set for a noncurrent version
 * @param rows matching rows, deletes, manifest entries or partitions
 * @param snapshots how many snapshots refer to it; {@code snapshotIds} has the newest twenty
 * @param refs the tags and branches whose own snapshot refers to it
 * @param why why it still exists, and what would remove it
 */
public record MatchingFile(
    String location,
    @Nullable String versionId,
    Kind kind,
    long rows,
    long snapshots,
    List<String> snapshotIds,
    List<String> refs,
    String why) {
  public MatchingFile because(String reason) {
    return new MatchingFile(location, versionId, kind, rows, snapshots, snapshotIds, refs, reason);
  }

  public enum Kind {
    @JsonProperty("data")
    DATA,
    /** An equality delete of a matching row, or a position delete that carries the row. */
    @JsonProperty("deletes")
    DELETES,
    /** A manifest whose column bounds or partition values come from matching rows. */
    @JsonProperty("manifest")
    MANIFEST,
    /** Partition statistics with a matching partition value. */
    @JsonProperty("statistics")
    STATISTICS,
    @JsonProperty("orphan")
    ORPHAN,
    @JsonProperty("noncurrent")
    NONCURRENT,
    /** An object that could not be read, and so may hold matches. */
    @JsonProperty("unreadable")
    UNREADABLE
  }
}
