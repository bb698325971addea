package dev.deice.core.monitor.health;

import dev.deice.core.policy.Step;
import dev.deice.core.problem.Finding;
import java.util.List;

/** Maps a finding to the steps that fix it. */
public final class RepairSteps {
  static final String RECOVER = "deice recover shows whether the file can be mended.";

  private RepairSteps() {}

  /** Whether the finding is of damage, which no step mends. */
  public static boolean needsRecover(Finding finding) {
    return switch (finding.code()) {
      case TABLE_DAMAGED, DUPLICATE_FILES, WRONG_RECORDS -> true;
      default -> finding.remedy().equals(RECOVER);
    };
  }

  /** Whether compaction's usual thresholds may leave the deletes that the finding counts. */
  public static boolean needsEveryDeleteApplied(Finding finding) {
    return finding.remedy().equals(FileFindings.COMPACT_ALL_DELETES);
  }

  /** Returns the steps in run order, or none if the fix needs a person or another engine. */
  public static List<Step> of(Finding.Code code) {
    return switch (code) {
      case METADATA_BLOAT, METADATA_GROWTH, SNAPSHOTS_OVERDUE, MAINTENANCE_OVERDUE ->
          List.of(Step.EXPIRE, Step.SWEEP);
      case ORPHAN_FILES -> List.of(Step.SWEEP);
      case SMALL_FILES, DELETED_ROWS, MANY_DELETE_FILES, DANGLING_DELETES, SORT_DECAY ->
          List.of(Step.COMPACT);
      case SMALL_MANIFESTS -> List.of(Step.MANIFESTS);
      default -> List.of();
    };
  }
}
