package dev.deice.core.table.cleanup;

import dev.deice.core.catalog.TableName;
import dev.deice.core.problem.DeiceException;
import dev.deice.core.problem.ErrorCode;
import dev.deice.core.runtime.text.Units;
import java.util.HashSet;
import java.util.Set;
import java.util.TreeSet;

/** Collects the retained files that are missing, unreadable or truncated. */
final class DamagedFiles {
  private static final int MOST_SHOWN = 10;

  private final Set<Long> files = new HashSet<>();
  private final TreeSet<String> examples = new TreeSet<>();

  synchronized void add(String file, String what) {
    if (files.add(FileIndex.hash(file))) {
      examples.add(what);
      if (examples.size() > MOST_SHOWN) {
        examples.pollLast();
      }
    }
  }

  /** Runs a read, and records the file if it is missing or corrupt. Other failures propagate. */
  void recordIfBad(String file, Runnable reading) {
    try {
      reading.run();
    } catch (DeiceException e) {
      if (!e.isBadFile()) {
        throw e;
      }
      add(file, e.problem().message());
    }
  }

  synchronized boolean exists() {
    return !files.isEmpty();
  }

  synchronized void throwIfAny(TableName table) {
    if (exists()) {
      throw new DeiceException(
          ErrorCode.TABLE_DAMAGED,
          "%s is damaged in %s that it retains. %s A run stops when it meets damage in a snapshot that it keeps; damage in older snapshots goes when they expire."
              .formatted(table, Units.count(files.size(), "file"), String.join(" ", examples)));
    }
  }
}
