package dev.deice.core.model;

import static dev.deice.core.model.CommitOracle.require;
import static dev.deice.core.model.CommitOracle.statistics;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Set;
import org.apache.datasketches.memory.Memory;
import org.apache.datasketches.theta.CompactSketch;
import org.apache.datasketches.theta.SetOperation;
import org.apache.datasketches.theta.UpdateSketch;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.inmemory.InMemoryInputFile;
import org.apache.iceberg.puffin.BlobMetadata;
import org.apache.iceberg.puffin.Puffin;
import org.apache.iceberg.puffin.PuffinReader;
import org.apache.iceberg.util.ByteBuffers;

/** Judges a commit that changes the statistics of snapshots that stay. */
record StatisticsOracle(SimulatedTable simulation, ModelPolicy policy) {
  static List<Snapshot> changed(TableMetadata base, TableMetadata next) {
    return base.snapshots().stream()
        .filter(each -> next.snapshot(each.snapshotId()) != null)
        .filter(
            each ->
                !statistics(next, each.snapshotId()).equals(statistics(base, each.snapshotId())))
        .toList();
  }

  void accept(TableMetadata base, TableMetadata next) {
    require(
        next.snapshots().equals(base.snapshots()) && next.refs().equals(base.refs()),
        "Statistics changed along with the history");
    simulation.oracle().moveTo(next);
    for (Snapshot snapshot : changed(base, next)) {
      List<String> before = statistics(base, snapshot.snapshotId());
      List<String> after = statistics(next, snapshot.snapshotId());
      if (policy.erases()) {
        require(
            after.equals(before.stream().filter(file -> !file.contains("/deice-")).toList()),
            "An erasure turned the statistics %s into %s",
            before,
            after);
        continue;
      }
      require(policy.analyzes() && after.size() >= before.size(), "%s lost statistics", snapshot);
      for (String file : after) {
        if (!before.contains(file) && file.endsWith(".stats")) {
          checkSketch(snapshot, file);
        } else if (!before.contains(file)) {
          checkPartitions(snapshot, file);
        }
      }
    }
  }

  /** The tables are so small that a sketch holds the hash of every id. */
  private void checkSketch(Snapshot snapshot, String file) {
    Set<String> rows = simulation.oracle().expectedRows(snapshot);
    UpdateSketch expected = UpdateSketch.builder().build();
    rows.forEach(
        id -> expected.update(ByteBuffers.toByteArray(RowFiles.bound(Integer.parseInt(id)))));
    CompactSketch found = sketchOfIds(file);
    int missing = SetOperation.builder().buildANotB().aNotB(expected, found).getRetainedEntries();
    int extra = SetOperation.builder().buildANotB().aNotB(found, expected).getRetainedEntries();
    // Iceberg's reader ignores a misspelt delete.
    boolean mayBeMore = simulation.log().counts().containsKey(CoverageEvent.DELETE_SPELT_OTHERWISE);
    simulation.log().tell(CoverageEvent.VALUES_COUNTED, file);
    simulation
        .log()
        .check(
            Invariant.STATISTICS_ARE_TRUE,
            missing <= rows.size() * 0.025 && (mayBeMore || extra == 0),
            "%s has %s values, and lacks %d of %s",
            file,
            found.getEstimate(),
            missing,
            rows);
  }

  private CompactSketch sketchOfIds(String file) {
    var input = new InMemoryInputFile(simulation.bucket().content(file));
    try (PuffinReader reader = Puffin.read(input).build()) {
      List<BlobMetadata> ids =
          reader.fileMetadata().blobs().stream()
              .filter(blob -> blob.inputFields().equals(List.of(1)))
              .toList();
      require(ids.size() == 1, "%s has %d sketches of id", file, ids.size());
      byte[] blob = ByteBuffers.toByteArray(reader.readAll(ids).iterator().next().second());
      return CompactSketch.heapify(Memory.wrap(blob));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private void checkPartitions(Snapshot snapshot, String file) {
    ReachableFiles live = simulation.oracle().reachables(snapshot);
    long data = sum(file, "data_file_count");
    long deletes =
        sum(file, "position_delete_file_count")
            + sum(file, "equality_delete_file_count")
            + sum(file, "dv_count");
    simulation.log().tell(CoverageEvent.PARTITIONS_COUNTED, file);
    simulation
        .log()
        .check(
            Invariant.STATISTICS_ARE_TRUE,
            data == live.data().size() && deletes == live.deletes().size(),
            "%s counts %d data and %d delete files in %s",
            file,
            data,
            deletes,
            live);
  }

  private long sum(String file, String column) {
    return simulation.oracle().stored().of(file).stream()
        .mapToLong(row -> Long.parseLong(row.getOrDefault(column, "0")))
        .sum();
  }
}
