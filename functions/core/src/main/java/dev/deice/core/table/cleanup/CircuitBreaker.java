package dev.deice.core.table.cleanup;

import dev.deice.core.catalog.TableName;
import dev.deice.core.policy.Policy;
import dev.deice.core.policy.PolicyKey;
import dev.deice.core.problem.DeiceException;
import dev.deice.core.problem.ErrorCode;
import dev.deice.core.runtime.text.Units;
import dev.deice.core.storage.FileTotals;

/** Stops a run when much of a table looks orphaned, which may mean a wrong location or path. */
record CircuitBreaker(Policy policy, FileTotals stored) {
  // Above this size, the breaker applies however few the files are.
  private static final long FLOOR_BYTES = 1_000_000_000;

  boolean trips(FileTotals unexplained) {
    return (unexplained.files() > policy.number(PolicyKey.ORPHAN_FLOOR)
            || unexplained.bytes() > FLOOR_BYTES)
        && (unexplained.bytes() > stored.bytes() * policy.share(PolicyKey.MAX_ORPHAN_SHARE)
            || unexplained.files()
                > stored.files() * policy.share(PolicyKey.MAX_ORPHAN_FILE_SHARE));
  }

  void check(TableName table, FileTotals unexplained) {
    if (trips(unexplained)) {
      throw new DeiceException(
          ErrorCode.TOO_MANY_ORPHANS,
          "%s of %s (%s of %s) in %s appear in no manifest, past or present. That is over maxOrphanShare (%s) or maxOrphanFileShare (%s), and is what a wrong location looks like, so nothing was changed. A plan with --accept-orphans --audit lists them. If they really are orphans, run once with --accept-orphans (in the stack, \"acceptOrphans\": true)."
              .formatted(
                  Units.count(unexplained.files()),
                  Units.count(stored.files(), "data file"),
                  Units.bytes(unexplained.bytes()),
                  Units.bytes(stored.bytes()),
                  table,
                  policy.get(PolicyKey.MAX_ORPHAN_SHARE).value(),
                  policy.get(PolicyKey.MAX_ORPHAN_FILE_SHARE).value()));
    }
  }
}
